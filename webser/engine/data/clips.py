"""The one record of a labelled clip that training and evaluation work with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from webser.engine.data.speakers import Speaker


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    digest: str
    """A hash of the decoded sound: equal for twins, whatever their names and containers."""
    emotion: str
    """Empty for a clip that has only ratings."""
    name: str = ""
    speaker: Speaker | None = None
    sex: str = ""
    origin: str = ""
    """The public corpus's layout, or else the corpus's name."""
    id: int = 0
    """The caller's own key, passed through untouched."""
    split: str = ""
    """Its part in the corpus's official split: train, dev or test. Empty if there is none."""
    ratings: Mapping[str, float] = field(default_factory=dict, hash=False)
    """By name, each on its own scale."""

    @property
    def speaker_name(self) -> str:
        return self.speaker.name if self.speaker else ""

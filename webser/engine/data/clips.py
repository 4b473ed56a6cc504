"""The one record of a labelled clip that training and evaluation work with."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    digest: str
    """A hash of the decoded sound: equal for twins, whatever their names and containers."""
    emotion: str
    name: str = ""
    speaker: str = ""
    """Empty when unknown."""
    sex: str = ""
    origin: str = ""
    """Within what `speaker` is unique: a public corpus's layout, or else the corpus's name."""
    id: int = 0
    """The caller's own key, passed through untouched."""

    @property
    def voice(self) -> str:
        """The speaker's identity across corpora, or empty when unknown."""
        return f"{self.origin}/{self.speaker}" if self.speaker else ""

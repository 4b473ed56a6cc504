"""What the corpus readers take and give."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from webser.engine.errors import CorpusError
from webser.engine.limits import max_clip_seconds


@dataclass(frozen=True)
class Limits:
    """How much one import may hold."""

    unpacked_bytes: int = 200 * 10**9
    files: int = 1_000_000
    clip_seconds: float = field(default_factory=max_clip_seconds)


@dataclass(frozen=True, slots=True)
class Entry:
    """A file, or the stretch of it from `start` to `end` seconds, and its labels."""

    file: str
    emotion: str
    speaker: str = ""
    sex: str = ""
    start: float = 0
    end: float | None = None
    split: str = ""
    ratings: Mapping[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True)
class Layout:
    """A way of labelling files. For a public corpus, also the terms that come with it."""

    key: str
    title: str
    licence: str = ""
    language: str = ""
    source: str = ""


@dataclass(frozen=True)
class Listing:
    layout: Layout
    entries: list[Entry]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Choices:
    """The user's word on where the labels are.

    `fields` maps a role (file, emotion, speaker, sex, start, end) to a column's header or to a part
    of the path, such as `folder 1` or `part 2`; an empty value says that there is none. `labels`
    renames labels, and a label renamed to nothing is left out. With `plain`, every file is
    plain speech, which counts as neutral.
    """

    fields: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    plain: bool = False


class UnclearLayoutError(CorpusError):
    """The files can be labelled, but only the user can say how.

    `values` holds some distinct values of every field on offer, and `guess` the roles that are clear.
    """

    def __init__(self, message: str, values: dict[str, list[str]], guess: dict[str, str]) -> None:
        super().__init__(message)
        self.values = values
        self.guess = guess

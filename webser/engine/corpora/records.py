"""What the corpus readers take and give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from webser.engine.errors import CorpusError
from webser.engine.limits import max_clip_seconds

ROLES = ("emotion", "speaker", "split", "sex", "votes", "rater", "file", "start", "end")


class Row(NamedTuple):
    """What one line of a sheet, or a file's name, says about a clip."""

    where: str
    cells: Mapping[str, str]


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
    """By name, the mean over its raters."""
    origin: str = ""
    """The key of the public corpus that it is from, if any."""
    judgements: Mapping[str, Sequence[float]] = field(default_factory=dict, hash=False)
    """For each rating that several raters gave, their values."""
    votes: Mapping[str, int] = field(default_factory=dict, hash=False)
    """How many listeners heard each emotion."""
    rows: Sequence[Row] = field(default=(), compare=False, repr=False)
    """All that is written about it, from which it can be labelled anew."""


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
class Choices:
    """Where the labels are: the user's word on it, or all that was understood.

    `fields` maps each of `ROLES` to a column's header or to a part of the path, such as `folder 1` or
    `part 2`; an empty value says that there is none. `labels` renames labels, and a label renamed to
    nothing is left out. With `plain`, every file is plain speech, which counts as neutral. `ratings`
    names the fields that hold ratings, and `None` leaves that to be worked out. `encodings` names, by
    their paths, the encodings of sheets that are not Unicode.
    """

    fields: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    plain: bool = False
    ratings: Sequence[str] | None = None
    encodings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """How a corpus was read, and what else it could be read by."""

    choices: Choices
    values: dict[str, list[str]]
    """Some distinct values of every field on offer."""
    numeric: list[str]
    """The fields that could be ratings."""
    undecoded: dict[str, dict[str, str]] = field(default_factory=dict)
    """Sheets of an unknown encoding, each with a piece of it as every possible one reads it."""


@dataclass(frozen=True)
class Listing:
    layout: Layout
    entries: list[Entry]
    skipped: list[Skipped]
    reading: Reading


class LabelError(CorpusError):
    """Labels that cannot be right as they were read. Other choices may mend that."""

    def __init__(self, message: str, reading: Reading) -> None:
        super().__init__(message)
        self.reading = reading


class UnclearLayoutError(LabelError):
    """The files can be labelled, but only the user can say how."""

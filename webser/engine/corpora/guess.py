"""Which field plays which role, where the user has not said."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from webser.engine.corpora.cells import number
from webser.engine.corpora.copies import FORMAT_FOLDER
from webser.engine.corpora.fields import PLAIN, SHEET, VOTE_COUNTS, Fields
from webser.engine.corpora.headers import EMOTION_HEADERS, HEADERS, dimensions, is_bookkeeping
from webser.engine.corpora.paths import is_path_field, public_field
from webser.engine.corpora.records import ROLES, Choices, Layout, UnclearLayoutError
from webser.engine.corpora.splits import part_in, part_named
from webser.engine.corpora.table import Table
from webser.engine.emotions import spelt_out
from webser.engine.sheets import find_columns, header_role
from webser.engine.text import loose_key, words

_SPEAKER_WORDS = {"speaker", "spk", "spkr", "actor", "talker", "sprecher", "locuteur", "hablante"}
_OF_A_SPEAKER = {"sex", "gender", "age", "accent", "language", "role", "count"}
_SPEAKER_NAME = re.compile(r"(actor|actress|speaker|spk|subject)[\W_]*\w+", re.IGNORECASE)
_CODE = re.compile(r"0\d+")
_MAX_RATINGS = 12
_NO_EMOTION = "Neither a label sheet nor the file names show clearly where the emotion is."


def understand(fields: Fields, table: Table, public: Layout | None, given: Choices) -> Choices:
    """The user's choices, with all the rest filled in. Raises `UnclearLayoutError` rather than guess."""
    guess = _Guess(fields, table, public, given)
    choices = guess.choices()
    named = [*given.fields.values(), *(given.ratings or ())]
    if unknown := [role for role in given.fields if role not in ROLES]:
        doubt = f"There is no role “{unknown[0]}”. The roles are {', '.join(ROLES)}."
    elif missing := [name for name in named if name and name not in fields.counts]:
        doubt = f"No sheet and no path has “{missing[0]}”."
    elif guess.doubts:
        doubt = guess.doubts[0]
    else:
        return choices
    raise UnclearLayoutError(doubt, fields.reading(choices))


class _Guess:
    def __init__(self, fields: Fields, table: Table, public: Layout | None, given: Choices) -> None:
        self.fields, self.rows, self.idle, self.given = fields, table.rows, table.idle, given
        self.public = {
            role: name
            for role in ROLES
            if public and (name := public_field(public, role)) in fields.counts
        }
        self.columns = [name for name in fields.whole if name not in self.public.values()]
        self.paths = sorted(filter(is_path_field, fields.counts))
        self.headed = {r: self.columns[at] for r, at in find_columns(self.columns, HEADERS).items()}
        self.roles = dict(given.fields)
        self.doubts: list[str] = []

    def choices(self) -> Choices:
        for role in ("start", "end", "rater"):
            self.roles.setdefault(role, self.headed.get(role, ""))
        steps = {
            "emotion": self._emotion,
            "split": self._split,
            "sex": self._sex,
            "speaker": self._speaker,
            "votes": self._votes,
        }
        for role, find in steps.items():
            if role not in self.roles:
                self.roles[role] = find()
        ratings = self._ratings() if self.given.ratings is None else self.given.ratings
        self._check_emotion(ratings)
        labels: dict[str, str] = {}
        for role in ("emotion", "votes"):
            labels |= spelt_out(self.fields.counts.get(self.roles[role], ()))
        labels |= self.given.labels
        return replace(self.given, fields=self.roles, labels=labels, ratings=ratings)

    def _free(self, names: Sequence[str]) -> list[str]:
        taken = {*self.roles.values(), *(self.given.ratings or ()), self.headed.get("file")}
        if VOTE_COUNTS in taken:
            taken |= {*self.fields.voted}
        return [name for name in names if name not in taken]

    def _ask(self, role: str, names: Sequence[str]) -> str:
        shown = " or ".join(
            f"“{name}” ({', '.join(list(self.fields.counts[name])[:3])})" for name in names[:3]
        )
        self.doubts.append(f"The {role} may be in {shown}. Say where it is, or that there is none.")
        return names[0]

    def _emotion(self) -> str:
        """A sheet is the user's own word, so it outranks what the names seem to say."""
        if self.given.plain:
            return self.public.get("emotion", PLAIN)
        in_paths = [name for name in self._free(self.paths) if self.fields.holds_emotions(name)]
        # A file in sad/ that is named sad_01.wav says the same thing twice.
        in_paths = [name for name in in_paths if name.startswith("folder")] or in_paths
        if column := self._emotion_column(in_paths):
            return column
        if "emotion" in self.public:
            return self.public["emotion"]
        voted = [name for name in self._free(self.columns) if self.fields.holds_emotions(name)]
        found = voted or in_paths
        return self._ask("emotion", found) if len(found) > 1 else next(iter(found), "")

    def _emotion_column(self, in_paths: Sequence[str]) -> str:
        fields = self.fields
        single = [n for n in self._free(self.columns) if n in fields.columns]
        single = [name for name in single if not fields.is_scale(name)]
        headed = self.headed["emotion"] if self.headed.get("emotion") in single else ""
        if headed and header_role(headed, {"emotion": EMOTION_HEADERS}):
            return headed
        worded = [n for n in single if "emotion" in words(n) and not fields.is_numeric(n)]
        found = [name for name in single if fields.holds_emotions(name)]
        if headed in found:
            return headed
        # Beside a public corpus's names, a column needs a header that says what it is.
        found = [n for n in found if n in worded or not self.public] or worded
        if found:
            return self._ask("emotion", found) if len(found) > 1 else found[0]
        if not headed or "label" in words(headed):
            return headed
        # Words such as "category" are used of other things too.
        unknown = [n for n in single if not header_role(n, HEADERS) and not fields.is_numeric(n)]
        rivals = [*in_paths, *filter(fields.repeats, unknown)]
        if "emotion" in self.public:
            rivals.insert(0, self.public["emotion"])
        return self._ask("emotion", [*rivals, headed]) if rivals else headed

    def _check_emotion(self, ratings: Sequence[str]) -> None:
        name = self.roles["emotion"]
        if not name and not ratings:
            idle = f" No row of {self.idle[0]} names one of the audio files." if self.idle else ""
            self.doubts.insert(0, _NO_EMOTION + idle)
        elif name in self.fields.counts and self.fields.is_scale(name):
            self.doubts.append(
                f"“{name}” holds numbers on a scale, not classes. Read it as a rating instead."
            )

    def _split(self) -> str:
        counts = self.fields.counts
        if (headed := self.headed.get("split")) and any(map(part_in, counts[headed])):
            return headed
        for name in self._free([*self.columns, *self.paths]):
            if all(map(part_named, counts[name])) and len(set(map(part_named, counts[name]))) > 1:
                return name
        return SHEET if len(set(map(part_in, counts.get(SHEET, ()))) - {None}) > 1 else ""

    def _sex(self) -> str:
        worded = [name for name in self.columns if {"sex", "gender"} & {*words(name)}]
        spoken = [name for name in worded if _SPEAKER_WORDS & {*words(name)}]
        return self.headed.get("sex") or self.public.get("sex") or next(iter(spoken), "")

    def _speaker(self) -> str:
        worded = [
            name
            for name in self._free(self.columns)
            if header_role(name, {"speaker": HEADERS["speaker"]})
            or (_SPEAKER_WORDS & {*words(name)} and not _OF_A_SPEAKER & {*words(name)})
        ]
        found = [self.headed["speaker"]] if self.headed.get("speaker") in worded else worded
        if named := self.public.get("speaker"):
            # Under their published names they are known again in another import.
            return found[0] if found and not self._same_groups(found[0], named) else named
        counts, paths = self.fields.counts, self._free(self.paths)
        in_paths = [name for name in paths if all(map(_SPEAKER_NAME.fullmatch, counts[name]))]
        found = found or [name for name in in_paths if name.startswith("folder")] or in_paths
        if len(found) == 1:
            return found[0]
        possible = found or [*self._unknown_groups(), *filter(self._may_be_speaker, paths)]
        if not possible or self.roles["emotion"] == PLAIN or self.public:
            return ""
        return self._ask("speaker", possible)

    def _unknown_groups(self) -> list[str]:
        """Where a sheet's headers are foreign or missing, any column that repeats may be speakers."""
        counts = self.fields.counts
        unknown = [] if "file" in self.headed else self._free(self.columns)
        unknown = [name for name in unknown if name not in dimensions(unknown)]
        return [
            name
            for name in unknown
            if 1 < len(counts[name]) < counts[name].total() and not self.fields.is_scale(name)
        ]

    def _may_be_speaker(self, name: str) -> bool:
        fields = self.fields
        if fields.holds_emotions(name):
            return False
        if name.startswith("folder"):
            return (
                sum(not (part_named(v) or FORMAT_FOLDER.fullmatch(v)) for v in fields.counts[name])
                > 1
            )
        # A name's only part, or a number at its end, most often counts takes.
        is_last = f"part {int(name.split()[1]) + 1}" not in fields.counts
        if is_last and (name == "part 1" or fields.is_numeric(name)):
            return False
        return fields.repeats(name) or (
            len(fields.counts[name]) > 1 and not fields.is_numeric(name)
        )

    def _same_groups(self, one: str, other: str) -> bool:
        pairs = set()
        for rows in self.rows.values():
            cells = {name: value for row in rows for name, value in row.cells.items()}
            if cells.get(one):
                pairs.add((loose_key(cells[one]), cells.get(other)))
        return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})

    def _votes(self) -> str:
        """The field in which several listeners name an emotion."""
        if VOTE_COUNTS in self.columns:
            return VOTE_COUNTS
        named = [self.roles["emotion"], *filter(self.fields.holds_emotions, self.columns)]
        wide = [name for name in named if name in self.fields.groups]
        return next(iter(wide or filter(self._differs_by_rater, named)), "")

    def _differs_by_rater(self, name: str) -> bool:
        if not self.roles["rater"]:
            return False
        seen = defaultdict(set)
        for file, rows in self.rows.items():
            for row in rows:
                if value := row.cells.get(name):
                    seen[file, row.cells.get(self.roles["start"])].add(value.casefold())
        return any(len(values) > 1 for values in seen.values())

    def _ratings(self) -> list[str]:
        counts, free = self.fields.counts, self._free(self.columns)
        # Under such a name, a cell that is no number is a slip to report.
        known = [n for n in dimensions(free) if any(number(v) is not None for v in counts[n])]
        found = [name for name in free if name in known or self._may_be_rating(name)]
        return known if self.public or self.given.plain or len(found) > _MAX_RATINGS else found

    def _may_be_rating(self, name: str) -> bool:
        values = self.fields.counts[name]
        role, _ = header_role(name, HEADERS) or ("emotion", 0)
        return (
            role == "emotion"
            and len(values) > 1
            and self.fields.is_numeric(name)
            and not is_bookkeeping(name)
            and not any(map(_CODE.fullmatch, values))
        )

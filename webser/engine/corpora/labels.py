"""Turning what is written about a clip into its labels, once it is known which field is which."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from webser.engine.corpora.cells import number
from webser.engine.corpora.fields import EACH_ROW, PLAIN, SHEET, VOTE_COUNTS, Fields
from webser.engine.corpora.headers import rating_names
from webser.engine.corpora.paths import path_row
from webser.engine.corpora.records import (
    Choices,
    Entry,
    LabelError,
    Row,
    Skipped,
    UnclearLayoutError,
)
from webser.engine.corpora.splits import part_in
from webser.engine.emotions import MAX_CLASSES, NEUTRAL, emotion_name
from webser.engine.text import loose_key

MAX_LABEL_LENGTH = 100
_SEXES = {"m": "male", "man": "male", "f": "female", "w": "female", "woman": "female"}
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_GROUPED = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def sex_named(text: str) -> str:
    word = loose_key(text)
    return _SEXES.get(word, word)


class Labeller:
    """Labels an entry from its path and its rows, by choices that name every role."""

    def __init__(self, fields: Fields, choices: Choices) -> None:
        self._fields, self._choices = fields, choices
        self._roles = defaultdict(str, choices.fields)
        self._ratings = rating_names(choices.ratings or ())
        self._renamed = {
            emotion_name(old).casefold(): emotion_name(new) for old, new in choices.labels.items()
        }
        for name in self._ratings:
            commas = [value for value in fields.counts[name] if "," in value]
            if commas and all(map(_GROUPED.fullmatch, commas)):
                raise self.refusal(
                    f"In “{name}”, the comma of “{commas[0]}” may mark decimals or thousands. "
                    "Write decimals with a point, and no mark between thousands."
                )

    def refusal(self, message: str, kind: type[LabelError] = LabelError) -> LabelError:
        return kind(message, self._fields.reading(self._choices))

    def __call__(self, entry: Entry) -> Entry | Skipped:
        """Its emotion is empty if nothing gives one, or if its raters tie."""
        whole = replace(entry, rows=[path_row(entry.file), *entry.rows])
        heard = self._votes(whole, self._roles["emotion"])
        votes = self._meanings(self._votes(whole, self._roles["votes"]))
        top = self._meanings(heard).most_common(2)
        emotion = top[0][0] if len(top) == 1 or (top and top[0][1] > top[1][1]) else None
        if emotion == "":
            return Skipped(entry.file, f"Its label, “{heard.most_common(1)[0][0]}”, was left out.")
        given = {
            name: values
            for field, name in self._ratings.items()
            if (values := self._values(whole, field, self._number))
        }
        split = self._roles["split"]
        return replace(
            entry,
            emotion=emotion or "",
            speaker=self._one(whole, self._roles["speaker"], self._text),
            sex=self._one(whole, self._roles["sex"], lambda *cell: sex_named(self._text(*cell))),
            split=self._one(whole, split, self._sheet_part if split == SHEET else self._part),
            ratings={name: fmean(values) for name, values in given.items()},
            judgements={name: values for name, values in given.items() if len(values) > 1},
            votes={name: count for name, count in votes.items() if name},
        )

    def is_tied(self, entry: Entry) -> bool:
        return len(self._votes(entry, self._roles["emotion"])) > 1

    def require_few_classes(self, labels: Iterable[str] | None = None) -> None:
        """Of these labels or, before any clip is labelled, of all that the emotion's field holds."""
        if labels is None:
            field = self._roles["emotion"]
            # Several raters may use many words, of which few win.
            written = () if field == self._roles["votes"] else self._fields.counts.get(field, ())
            labels = self._meanings(Counter(map(emotion_name, written)))
        emotions = list(dict.fromkeys(filter(None, labels)))
        if len(emotions) > MAX_CLASSES:
            raise self.refusal(
                f"There are {len(emotions):,} different labels, such as “{emotions[-1]}”. "
                "Check that the right column is read as the emotion."
            )

    def _votes(self, entry: Entry, field: str) -> Counter[str]:
        if field == PLAIN:
            return Counter([NEUTRAL])
        if field != VOTE_COUNTS:
            return Counter(self._values(entry, field, lambda *c: emotion_name(self._text(*c))))
        votes: Counter[str] = Counter()
        for column, emotion in self._fields.voted.items():
            votes[emotion] += sum(self._values(entry, column, self._count))
        return +votes

    def _meanings(self, votes: Counter[str]) -> Counter[str]:
        meant: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        for label, count in votes.items():
            name = self._renamed.get(label.casefold(), label)
            meant[spellings.setdefault(name.casefold(), name)] += count
        return meant

    def _values[Value](
        self, entry: Entry, field: str, read: Callable[[str, str], Value]
    ) -> list[Value]:
        """One from each rater."""
        by_rater: dict[tuple[str, str], Value] = {}
        for column in self._fields.members(field) if field else ():
            for row in entry.rows:
                if cell := row.cells.get(column):
                    value = read(cell, row.where)
                    first = by_rater.setdefault((column, self._rater(row)), value)
                    self._require_same(first, value, entry, row, column)
        return list(by_rater.values())

    def _rater(self, row: Row) -> str:
        field = self._roles["rater"]
        return row.where if field == EACH_ROW else loose_key(row.cells.get(field, ""))

    def _one(self, entry: Entry, field: str, read: Callable[[str, str], str]) -> str:
        first = ""
        for row in entry.rows if field else ():
            if (cell := row.cells.get(field)) and (value := read(cell, row.where)):
                first = first or value
                self._require_same(first, value, entry, row, field)
        return first

    def _require_same(self, a: object, b: object, entry: Entry, row: Row, field: str) -> None:
        if a != b and loose_key(str(a)) != loose_key(str(b)):
            is_judged = field not in (self._roles[role] for role in ("speaker", "sex", "split"))
            other = f", or say which field is the rater, such as “{EACH_ROW}”" if is_judged else ""
            raise self.refusal(
                f"{row.where} lists “{entry.file}” again, with “{b}” and not “{a}” in “{field}”. "
                f"Correct one of the rows{other}.",
                UnclearLayoutError,
            )

    def _text(self, cell: str, where: str) -> str:
        if _FORMULA_ERROR.fullmatch(cell):
            raise self.refusal(f"{where} holds the spreadsheet error {cell}. Mend that formula.")
        if len(cell) > MAX_LABEL_LENGTH:
            raise self.refusal(
                f"{where} has a label of over {MAX_LABEL_LENGTH} characters. "
                "Look for an unclosed quote."
            )
        return cell

    def _number(self, cell: str, where: str) -> float:
        value = number(self._text(cell, where))
        if value is None:
            raise self.refusal(f"{where}: “{cell}” is not a number. Correct it, or leave it empty.")
        return value

    def _count(self, cell: str, where: str) -> int:
        value = self._number(cell, where)
        if value < 0 or value % 1 or _GROUPED.fullmatch(cell):
            raise self.refusal(
                f"{where}: “{cell}” is not a count of votes. Write a whole number, in digits only."
            )
        return int(value)

    def _part(self, cell: str, where: str) -> str:
        if part := part_in(cell):
            return part
        raise self.refusal(
            f"{where}: the split “{cell}” is not train, dev or test. Correct it, or read no split.",
            UnclearLayoutError,
        )

    @staticmethod
    def _sheet_part(name: str, _: str) -> str:
        """A sheet of all the clips may lie beside those of the parts."""
        return part_in(name.rpartition("/")[2]) or part_in(name) or ""


def one_spelling(entries: Sequence[Entry]) -> list[Entry]:
    """Give every label the commonest spelling of its kind, so that `Anna` and `anna` are one."""
    emotions = _commonest((entry.emotion for entry in entries), str.casefold)
    speakers = _commonest((entry.speaker for entry in entries), loose_key)
    return [replace(e, emotion=emotions[e.emotion], speaker=speakers[e.speaker]) for e in entries]


def _commonest(values: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in Counter(values).items():
        kinds[key(value)][value] = count
    return {value: kind.most_common(1)[0][0] for kind in kinds.values() for value in kind}

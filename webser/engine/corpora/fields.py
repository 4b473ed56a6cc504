"""The fields that a corpus's labels can be read from, and what kind of values each holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from webser.engine.corpora.cells import number
from webser.engine.corpora.headers import rater_groups, voted_emotions
from webser.engine.corpora.paths import is_path_field
from webser.engine.corpora.records import Choices, Reading, Row
from webser.engine.emotions import EMOTIONS, MAX_CLASSES, NEUTRAL, emotion_name, spelt_out

SHEET, EACH_ROW, VOTE_COUNTS, PLAIN = "sheet name", "each row", "vote counts", "plain speech"
"""Fields that are neither columns nor parts of the path."""

_SAMPLE = 200
_NUMERIC_SHARE = 0.8
_MAX_NUMBERED_CLASSES = 20
_MAX_OFFERED = 200


class Fields:
    def __init__(self, rows: Iterable[Row]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in rows:
            for name, value in row.cells.items():
                if value:
                    counts[name][value] += 1
        self.counts = dict(counts)
        """How often each field has each value."""
        self.columns = [name for name in counts if not is_path_field(name) and name != SHEET]
        self.groups = rater_groups(self.columns)
        for name, members in self.groups.items():
            self.counts[name] = sum((counts[member] for member in members), Counter())
        # One slip must not take a column out of the count. It is reported when it is read.
        self.voted = voted_emotions(name for name in self.columns if self.is_numeric(name, 0.5))
        if self.voted:
            self.counts[VOTE_COUNTS] = Counter(self.voted.values())
        if SHEET in counts:
            self.counts[EACH_ROW] = Counter(["a rater of its own"])
        self.counts[PLAIN] = Counter([NEUTRAL])

    @cached_property
    def has_votes(self) -> bool:
        """Columns with no zero and no gap are more likely scales, such as how angry from 1 to 5."""
        values = {number(value) for name in self.voted for value in self.counts[name]}
        has_gaps = len({self.counts[name].total() for name in self.voted}) > 1
        whole = [value >= 0 and value % 1 == 0 for value in values if value is not None]
        return sum(whole) >= _NUMERIC_SHARE * len(whole) and (0 in values or has_gaps)

    @cached_property
    def whole(self) -> list[str]:
        """The columns, with each group of raters' columns, and the vote counts, as one."""
        voted = self.voted if self.has_votes else {}
        parts = {*voted, *(member for group in self.groups.values() for member in group)}
        single = [name for name in self.columns if name not in parts]
        return [*single, *self.groups, *([VOTE_COUNTS] if voted else [])]

    def members(self, name: str) -> list[str]:
        return list(self.voted) if name == VOTE_COUNTS else self.groups.get(name, [name])

    def is_numeric(self, name: str, share: float = _NUMERIC_SHARE) -> bool:
        """Mostly, so that a slip in one cell is reported rather than taken for a class."""
        seen = list(islice(self.counts[name].items(), _SAMPLE))
        numeric = sum(count for value, count in seen if number(value) is not None)
        return numeric >= share * sum(count for _, count in seen)

    def is_scale(self, name: str) -> bool:
        """Whether it holds numbers that are too many or too fine to be the numbers of classes."""
        if not self.is_numeric(name):
            return False
        values = {number(value) or 0 for value in islice(self.counts[name], _SAMPLE)}
        return len(values) > _MAX_NUMBERED_CLASSES or any(value % 1 for value in values)

    def holds_emotions(self, name: str) -> bool:
        seen = list(islice(self.counts[name], _SAMPLE))
        known = sum(emotion_name(value) in EMOTIONS for value in seen)
        return 2 * known >= len(seen) or bool(spelt_out(seen))

    def repeats(self, name: str) -> bool:
        """Whether it sorts clips into groups, as emotions and speakers do."""
        return 1 < len(self.counts[name]) <= self.counts[name].total() / 2

    def reading(self, choices: Choices) -> Reading:
        used = [name for name in (*choices.fields.values(), *(choices.ratings or ())) if name]
        offered = dict.fromkeys([*self.whole, *self.counts])
        names = [n for at, n in enumerate(offered) if at < _MAX_OFFERED or n in used]
        values = {name: list(islice(self.counts[name], MAX_CLASSES)) for name in names}
        naming = {choices.fields.get(role) for role in ("speaker", "rater", "file")}
        rateable = {*self.whole, *self.voted} - naming | {*(choices.ratings or ())}
        numeric = [name for name in names if name in rateable and self.is_numeric(name)]
        return Reading(choices, values, numeric)

"""Who spoke, and the one rule for when two speakers are the same person."""

from collections.abc import Sequence
from functools import cached_property

from webser.engine.corpora.public import PUBLIC_KEYS
from webser.engine.records import Record, Text
from webser.engine.text import loose_key


class Speaker(Record):
    """Speakers are equal if they may be one person, so no split or score can treat them as two.

    A public corpus has people of its own. A team's corpora often share theirs, so among those a
    name alone decides, whatever its case or leading zeros.
    """

    origin: Text
    """The public corpus's layout, or else the corpus's name."""
    name: Text

    @cached_property
    def _person(self) -> tuple[str, str]:
        return (
            (self.origin, self.name) if self.origin in PUBLIC_KEYS else ("", loose_key(self.name))
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Speaker) and self._person == other._person

    def __hash__(self) -> int:
        return hash(self._person)

    def __lt__(self, other: Speaker) -> bool:
        return self._person < other._person


def captions(speakers: Sequence[Speaker | None]) -> list[str]:
    """A name to show for each, equal for one person, and with its corpus where there are several."""
    known = [speaker for speaker in speakers if speaker]
    several = len({speaker.origin for speaker in known}) > 1
    shown = {s: f"{s.origin}/{s.name}" if several else s.name for s in reversed(known)}
    return [shown[speaker] if speaker else "" for speaker in speakers]

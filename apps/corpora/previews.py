"""What an import understood, as a document for its preview and for the API.

Lists of pairs stand for objects whose order matters, because PostgreSQL reorders an object's keys.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from webser.engine.corpora.headers import rating_names
from webser.engine.corpora.records import Choices, Entry, Reading, Skipped
from webser.engine.corpora.splits import PARTS
from webser.engine.emotions import ordered

_EXAMPLES, _REASONS, _SPEAKERS = 8, 4, 5


def preview(reading: Reading, shown: dict[str, Any] | None = None) -> dict[str, Any]:
    choices = reading.choices
    return {
        "values": list(reading.values.items()),
        "numeric": reading.numeric,
        "guess": dict(choices.fields),
        "labels": dict(choices.labels),
        "ratings": list(choices.ratings or ()),
        "plain": choices.plain,
        "encodings": dict(choices.encodings),
        "undecoded": reading.undecoded,
        "outcome": shown,
    }


def outcome(entries: Sequence[Entry], skipped: Sequence[Skipped]) -> dict[str, Any]:
    """The counts that these entries give, with examples from all through them."""
    emotions = Counter(entry.emotion for entry in entries if entry.emotion)
    speakers = list(dict.fromkeys(entry.speaker for entry in entries if entry.speaker))
    parts = Counter(entry.split for entry in entries)
    ratings = sorted({name for entry in entries for name in entry.ratings})
    kinds = [re.sub(r"“.*”|^.*line \d+", "", item.reason) for item in skipped]
    first = dict(zip(reversed(kinds), reversed(skipped), strict=True))
    count = min(_EXAMPLES, len(entries))
    # Steps of the golden ratio do not fall in with the period of a corpus's own order.
    places = sorted({int(len(entries) * (n * 0.618 % 1)) for n in range(count)})
    examples = entries if len(entries) == count else [entries[at] for at in places]
    return {
        "clips": len(entries),
        "emotions": [[name, emotions[name]] for name in ordered(emotions)],
        "speakers": len(speakers),
        "some_speakers": speakers[:_SPEAKERS],
        "splits": [[part, parts[part]] for part in PARTS if parts[part]],
        "ratings": ratings,
        "voted": sum(bool(entry.votes) for entry in entries),
        "skipped": [
            [count, first[kind].file, first[kind].reason]
            for kind, count in Counter(kinds).most_common(_REASONS)
        ],
        "examples": [
            [e.file, e.emotion, e.speaker, e.split, [e.ratings.get(name) for name in ratings]]
            for e in examples
        ],
    }


def understood(choices: Choices) -> list[tuple[str, str]]:
    """Each label that was read, with the field that it was read from."""
    roles = [(role, name) for role, name in choices.fields.items() if name and role != "file"]
    return [*sorted(roles), *((n, f) for f, n in rating_names(choices.ratings or ()).items())]

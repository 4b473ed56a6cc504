"""Tidy tables: a row for each segment, speaker, file or clip.

A table's columns depend on its models and never on the sound. Their names need no quoting in R or pandas.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from webser.engine.model.answer import FileAnswer
from webser.engine.sound.voice import Voice
from webser.engine.timeline.summary import UNSURE, Analysis

Per = Literal["segment", "speaker", "file"]
PER: tuple[Per, ...] = get_args(Per)

_AFFECT = ["arousal", "valence"]
_FIRST_COLUMNS = {
    "segment": ["start", "end", "channel", "speaker", "emotion", "unsure", "model_emotion"],
    "speaker": ["speaker", "segments", "talk_seconds", "talk_share", "emotion"],
    "file": ["seconds", "speakers", "segments", "talk_seconds", "emotion"],
    "clip": ["emotion", "unsure"],
}
_DECIMALS = 6


def _column_names(prefix: str, labels: Sequence[str]) -> dict[str, str]:
    """By label. Labels that differ only in case or punctuation get numbers."""
    names: dict[str, str] = {}
    for label in labels:
        name = plain = prefix + "_" + re.sub(r"\W+", "_", label).strip("_").lower()
        number = 1
        while name in names.values():
            number += 1
            name = f"{plain}_{number}"
        names[label] = name
    return names


class Table:
    def __init__(
        self, per: Per | Literal["clip"], labels: Sequence[str], ratings: Sequence[str] = ()
    ) -> None:
        """`labels` and `ratings` are those of all the models whose answers it will hold."""
        self._per = per
        is_summary = per in ("speaker", "file")
        # A user's own label may be none of the model's.
        shared = list(dict.fromkeys([*labels, UNSURE, "other"])) if is_summary else []
        self._spread = {
            "ratings": _column_names("rating", ratings),
            "probabilities": _column_names("p", labels),
            "shares": _column_names("share", shared),
        }
        self.header = [
            "file",
            "model",
            *_FIRST_COLUMNS[per],
            *_AFFECT,
            *(name for names in self._spread.values() for name in names.values()),
            *([] if per == "clip" else Voice.model_fields),
            *(["note", "error"] if per in ("file", "clip") else []),
        ]

    def rows(self, analysis: Analysis, *, file: str, model: str) -> list[list[Any]]:
        """A file without speech has a row only in the table of files."""
        if self._per == "file":
            summary = analysis.summary
            notes = analysis.notes + ([] if summary.segments else ["No speech was found."])
            about = {"seconds": analysis.seconds, "speakers": len(analysis.speakers)}
            records = [summary.model_dump() | about | {"note": " ".join(notes)}]
        else:
            parts = analysis.segments if self._per == "segment" else analysis.speakers
            records = [part.model_dump() for part in parts]
        return [self._row(record | {"file": file, "model": model}) for record in records]

    def failure(self, *, file: str, model: str, error: str) -> list[list[Any]]:
        """The rows of a file that could not be read."""
        row = self._row({"file": file, "model": model, "error": error})
        return [row] if "error" in self.header else []

    def clip_row(self, answer: FileAnswer, *, model: str) -> list[Any]:
        unanswered = {} if answer.emotion else {"unsure": None}
        return self._row(answer.model_dump() | unanswered | {"model": model})

    def _row(self, record: dict[str, Any]) -> list[Any]:
        cells = record | (record.get("voice") or {})
        if record.get("shares"):
            record = record | {"shares": self._every_share(record["shares"])}
        for field, names in self._spread.items():
            values = record.get(field) or {}
            cells |= {name: values.get(label) for label, name in names.items()}
        return [_cell(cells.get(name)) for name in self.header]

    def _every_share(self, shares: Mapping[str, float]) -> dict[str, float]:
        every = dict.fromkeys(self._spread["shares"], 0.0)
        for label, share in shares.items():
            every[label if label in every else "other"] += share
        return every


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, _DECIMALS)
    return int(value) if isinstance(value, bool) else "" if value is None else value

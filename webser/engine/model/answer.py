"""What a model says about a stretch of speech. A new output is added here, and nowhere else.

`model_dump()` is its one serialised form: for the socket, the API, commands, exports and rows.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from webser.engine.arrays import Floats
from webser.engine.records import Record, Text

Output = Literal["probabilities", "arousal", "valence", "ratings"]
"""What a model's graph can give."""
NO_EMOTION = "speech"
"""The one label of a model that has learnt ratings alone."""


class Scale(Record):
    """A rating that a model has learnt, with the lowest and highest value that it was shown."""

    name: Text
    low: float
    high: float

    def centred(self, value: float) -> float:
        """From -1 to 1."""
        return (2 * value - self.low - self.high) / (self.high - self.low or 1)


class Answer(Record):
    emotion: str
    """The most probable label, however unsure the model is."""
    probabilities: dict[str, float]
    unsure: bool
    arousal: float | None = None
    """From -1 (flat) to 1 (excited). Null if the model does not give it."""
    valence: float | None = None
    """From -1 (unpleasant) to 1 (pleasant). Null if the model does not give it."""
    ratings: dict[str, float] | None = None
    """By name, each on the scale that the model learnt it on. Null if it learnt none."""

    @staticmethod
    def of(
        outputs: Mapping[Output, Floats],
        labels: Sequence[str],
        unsure_below: float,
        scales: Sequence[Scale] = (),
    ) -> Answer:
        """From one row of each of a model's outputs."""
        row = outputs["probabilities"]
        rated = dict(zip(scales, outputs["ratings"].tolist() if scales else [], strict=True))
        # What listeners rated outranks what is derived from the emotions.
        values: dict[str, float] = {
            name: value.item() for name, value in outputs.items() if value.size == 1
        }
        values |= {scale.name: scale.centred(value) for scale, value in rated.items()}
        return Answer(
            emotion=labels[int(row.argmax())],
            probabilities=dict(zip(labels, row.tolist(), strict=True)),
            unsure=float(row.max()) < unsure_below,
            arousal=values.get("arousal"),
            valence=values.get("valence"),
            ratings={scale.name: value for scale, value in rated.items()} or None,
        )

    def in_order(self, labels: Sequence[str]) -> Self:
        """With its probabilities in the model's order, which PostgreSQL does not keep."""
        return self.model_copy(
            update={"probabilities": {label: self.probabilities[label] for label in labels}}
        )

    @property
    def confidence(self) -> float:
        return max(self.probabilities.values())

    @property
    def caption(self) -> str:
        return f"{self.emotion} (unsure)" if self.unsure else self.emotion

    def cells(self) -> dict[str, Any]:
        """As part of a table's row, by column."""
        return {"emotion": self.emotion, "unsure": int(self.unsure)} | {
            f"p({label})": value for label, value in self.probabilities.items()
        }


class FileAnswer(Answer):
    """The answer for one of several files, so that a bad file does not spoil the rest."""

    file: str
    emotion: str | None = None  # type: ignore[assignment]
    """Null if there is no speech, or an error."""
    probabilities: dict[str, float] = {}
    unsure: bool = True
    error: str | None = None
    note: str | None = None

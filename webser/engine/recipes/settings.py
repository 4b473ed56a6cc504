"""Every setting that a recipe can offer. Forms and commands are built from this table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from webser.engine.errors import ExperimentError


@dataclass(frozen=True)
class Setting:
    label: str
    kind: type
    help: str
    least: float = 0
    greatest: float = 1

    def parse(self, value: object) -> Any:
        """The value in its right type, whether it came as text or not."""
        try:
            parsed: Any = TypeAdapter(self.kind).validate_python(value)
            if self.least <= parsed <= self.greatest:
                return parsed
        except ValidationError:
            pass
        number = "a whole number" if self.kind is int else "a number"
        wanted = (
            "true or false"
            if self.kind is bool
            else f"{number} from {self.least:,.10g} to {self.greatest:,.10g}"
        )
        raise ExperimentError(f"{self.label} must be {wanted}, not “{value}”.")


def several(texts: Iterable[str]) -> list[str]:
    """The values in some texts, each of which may list several with commas between."""
    return [value.strip() for text in texts for value in text.split(",")]


SEED = Setting("Seed", int, "With several, as in 0, 1, 2, the run is repeated.", 0, 2**31 - 1)
SETTINGS = {
    "epochs": Setting("Epochs", int, "Passes over the training set, at most.", 1, 10_000),
    "patience": Setting(
        "Patience",
        int,
        "Stop after this many epochs without a gain on validation speakers. With 0, none are held "
        "out and every epoch is run.",
        0,
        10_000,
    ),
    "batch_size": Setting("Batch size", int, "Examples per step.", 4, 4_096),
    "learning_rate": Setting(
        "Learning rate", float, "Under the one-cycle schedule, its peak.", 1e-7, 1
    ),
    "one_cycle": Setting(
        "One-cycle schedule", bool, "Raise the learning rate, then lower it to nothing."
    ),
    "augment": Setting(
        "EmoRec2's augmentation", bool, "Add nine altered copies of each training clip."
    ),
    "robust": Setting(
        "Train for robustness",
        bool,
        "Add four copies of each training clip, in other voices, microphones and noise.",
    ),
    "altered_copies": Setting(
        "Altered copies",
        int,
        "How many copies of each training clip to add, each in a random voice, room, noise and line.",
        0,
        20,
    ),
    "image_size": Setting("Image size", int, "Side of the mel picture, in pixels.", 64, 256),
    "blocks": Setting("Blocks", int, "How many of the network's five blocks are used.", 2, 5),
    "frozen_blocks": Setting(
        "Frozen blocks", int, "How many of those keep their ImageNet weights.", 0, 5
    ),
    "tune_convolutions": Setting(
        "Tune convolutions",
        bool,
        "Without it, the blocks that are not frozen train only their batch normalisation, as fastai's do.",
    ),
    "neighbours": Setting("Neighbours", int, "The k of k-NN.", 1, 200),
    "kept_change": Setting(
        "Share of the tuning kept",
        float,
        "Half suits other corpora and rooms best, and 1 the training corpus itself.",
        0,
        1,
    ),
    "shrinkage": Setting("Shrinkage", float, "Higher values suit fewer speakers.", 0.01, 0.999),
}

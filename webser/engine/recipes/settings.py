"""Every setting that a recipe can offer. Forms and commands are built from this table."""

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
            else f"{number} from {self.least:g} to {self.greatest:g}"
        )
        raise ExperimentError(f"{self.label} must be {wanted}, not “{value}”.")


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
    "altered_copy": Setting(
        "Altered copy",
        bool,
        "Add a copy of each training clip, in a random voice, room, noise and line.",
    ),
    "image_size": Setting("Image size", int, "Side of the mel picture, in pixels.", 64, 256),
    "frozen_blocks": Setting(
        "Frozen blocks", int, "How many of the five blocks keep their ImageNet weights.", 0, 5
    ),
    "neighbours": Setting("Neighbours", int, "The k of k-NN.", 1, 200),
    "shrinkage": Setting("Shrinkage", float, "Higher values suit fewer speakers.", 0.01, 0.999),
}

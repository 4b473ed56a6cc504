"""The one Keras training loop: batches, early stopping, checkpoints and export to ONNX."""

import contextlib
import io
import json
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from webser.engine.audio import Floats
from webser.engine.errors import ExperimentError
from webser.engine.learners.base import Examples, Fitted, Lesson
from webser.engine.storage import atomic
from webser.engine.tensorflow_setup import has_gpu, keras

_CHECKPOINT_SECONDS = 20


def one_cycle(lesson: Lesson) -> Any:
    """The learning rate rises 25-fold over the first quarter of training, then falls to nothing."""
    peak = lesson.settings["learning_rate"]
    steps = lesson.settings["epochs"] * _steps(lesson.train, lesson.settings["batch_size"])
    rise = steps // 4
    return keras.optimizers.schedules.CosineDecay(
        peak / 25, steps - rise, warmup_target=peak, warmup_steps=rise
    )


def _steps(examples: Examples, batch_size: int) -> int:
    return math.ceil(len(examples) / batch_size)


class _Batches(keras.utils.PyDataset):  # type: ignore[misc]
    """Batches of nearly equal size, so that batch normalisation never sees a lone example."""

    def __init__(self, examples: Examples, lesson: Lesson) -> None:
        super().__init__()
        self._examples, self._lesson = examples, lesson
        self.shuffle(0)

    def shuffle(self, epoch: int) -> None:
        order = np.random.default_rng([self._lesson.seed, epoch]).permutation(len(self._examples))
        self._rows = np.array_split(order, len(self))

    def __len__(self) -> int:
        return _steps(self._examples, self._lesson.settings["batch_size"])

    def __getitem__(self, index: int) -> tuple[Floats, Any]:
        rows = self._rows[index]
        return self._examples[rows], self._examples.labels[rows]


class _Coach(keras.callbacks.Callback):  # type: ignore[misc]
    """Reports each epoch, keeps the best one by validation accuracy, and can resume."""

    def __init__(self, lesson: Lesson, batches: _Batches) -> None:
        super().__init__()
        self._lesson, self._batches = lesson, batches
        self._file = lesson.checkpoint / "network.npz" if lesson.checkpoint else None
        self._saved_at = time.monotonic()
        self.history: list[dict[str, float]] = []
        self.best_weights: list[Any] = []

    @property
    def best_epoch(self) -> int:
        if not self._lesson.validation:
            return len(self.history)
        best = max(self.history, key=lambda epoch: (epoch["val_accuracy"], -epoch["val_loss"]))
        return int(best["epoch"])

    def _variables(self) -> list[Any]:
        return [*self.model.variables, *self.model.optimizer.variables]

    def resume(self) -> None:
        if not self._file or not self._file.exists():
            return
        with np.load(self._file) as saved:
            self.history = json.loads(saved["history"].item())
            arrays = [saved[f"arr_{at}"] for at in range(len(saved.files) - 1)]
        for variable, value in zip(self._variables(), arrays, strict=False):
            variable.assign(value)
        self.best_weights = arrays[len(self._variables()) :]
        for epoch in self.history:
            self._lesson.on_epoch(epoch)

    def _report(self, epochs_done: float) -> None:
        total = self._lesson.settings["epochs"]
        self._lesson.progress(f"Epoch {len(self.history) + 1} of {total}", epochs_done / total)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._report(epoch)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._report(len(self.history) + batch / len(self._batches))

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # oneDNN's ReLU turns NaN into 0, so the loss alone can hide ruined weights.
        if not all(np.isfinite(value).all() for value in [logs["loss"], *self.model.get_weights()]):
            raise ExperimentError(
                f"Training diverged: its numbers were no longer finite in epoch {epoch + 1}. "
                "Lower the learning rate."
            )
        self.history.append({"epoch": epoch + 1} | {k: float(v) for k, v in logs.items()})
        self._lesson.on_epoch(self.history[-1])
        self._batches.shuffle(epoch + 1)
        if self._lesson.validation:
            if self.best_epoch == epoch + 1:
                self.best_weights = self.model.get_weights()
            elif epoch + 1 - self.best_epoch >= self._lesson.settings["patience"]:
                self.model.stop_training = True
                return
        if self._file and time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            arrays = [variable.numpy() for variable in self._variables()] + self.best_weights
            with atomic(self._file) as scratch, scratch.open("wb") as file:
                np.savez(file, *arrays, history=json.dumps(self.history))
            self._saved_at = time.monotonic()


def to_onnx(model: Any, example: Floats) -> bytes:
    """Export a model for batches of any size."""
    model(example)
    signature = [keras.InputSpec(shape=(None, *example.shape[1:]), dtype="float32")]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        path = Path(folder) / "model.onnx"
        model.export(
            path, format="onnx", input_signature=signature, verbose=False, opset_version=17
        )
        return path.read_bytes()


def fit_network(
    lesson: Lesson, build: Callable[[Any], Any], optimizer: Callable[[], Any]
) -> Fitted:
    """Train `build(inputs)` with a softmax on top."""
    keras.utils.clear_session()
    keras.utils.set_random_seed(lesson.seed)
    example = lesson.train[:2]
    inputs = keras.Input(example.shape[1:])
    model = keras.Model(
        inputs, keras.layers.Dense(lesson.classes, activation="softmax")(build(inputs))
    )
    model.compile(optimizer(), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.optimizer.build(model.trainable_variables)
    batches = _Batches(lesson.train, lesson)
    coach = _Coach(lesson, batches)
    coach.set_model(model)
    coach.resume()
    batches.shuffle(len(coach.history))
    model.fit(
        batches,
        validation_data=_Batches(lesson.validation, lesson) if lesson.validation else None,
        initial_epoch=len(coach.history),
        epochs=lesson.settings["epochs"],
        callbacks=[coach],
        shuffle=False,
        verbose=0,
    )
    if coach.best_weights:
        model.set_weights(coach.best_weights)
    return Fitted(to_onnx(model, example), coach.best_epoch, "GPU" if has_gpu() else "CPU")

"""The one Keras training loop: batches, early stopping, checkpoints and export to ONNX."""

import json
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.errors import ExperimentError
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.runtime.keras_export import to_onnx
from webser.engine.runtime.tensorflow_setup import has_gpu, keras
from webser.engine.storage import atomic

_CHECKPOINT_SECONDS = 20
_SETTLING_ROWS, _SETTLING_BATCH = 1_024, 64


def one_cycle(given: FitInput) -> Any:
    """The learning rate rises 25-fold over the first quarter of training, then falls to nothing."""
    peak = given.settings["learning_rate"]
    steps = given.settings["epochs"] * _steps(given.train, given.settings["batch_size"])
    rise = steps // 4
    return keras.optimizers.schedules.CosineDecay(
        peak / 25, steps - rise, warmup_target=peak, warmup_steps=rise
    )


def _steps(examples: Examples, batch_size: int) -> int:
    return math.ceil(len(examples) / batch_size)


class _Batches(keras.utils.PyDataset):  # type: ignore[misc]
    """Batches of nearly equal size, so that batch normalisation never sees a lone example."""

    def __init__(self, examples: Examples, given: FitInput) -> None:
        super().__init__()
        self._examples, self._given = examples, given
        self.shuffle(0)

    def shuffle(self, epoch: int) -> None:
        self._shown = self._examples.in_epoch(epoch)
        order = np.random.default_rng([self._given.seed, epoch]).permutation(len(self._examples))
        self._rows = np.array_split(order, len(self))

    def __len__(self) -> int:
        return _steps(self._examples, self._given.settings["batch_size"])

    def __getitem__(self, index: int) -> tuple[Floats, Any]:
        rows = self._rows[index]
        return self._shown[rows], self._shown.labels[rows]


def settle_statistics(model: Any, examples: Examples) -> None:
    """Measure afresh the statistics that batch normalisation serves with, and without dropout.

    Their running averages lag behind the weights. After a short training they are so far off that a
    network which has learnt well gives one answer to everything.
    """
    layers = keras.layers
    norms = [n for n in model.layers if isinstance(n, layers.BatchNormalization) and n.trainable]
    if not norms:
        return
    switched = [(norm, "momentum", norm.momentum) for norm in norms]
    switched += [(d, "rate", d.rate) for d in model.layers if isinstance(d, layers.Dropout)]
    for layer, name, _ in switched:
        setattr(layer, name, 0.0)
    rows = np.random.default_rng(0).permutation(len(examples))[:_SETTLING_ROWS]
    measured = []
    for batch in np.array_split(rows, math.ceil(len(rows) / _SETTLING_BATCH)):
        model(examples[batch], training=True)
        measured.append([(n.moving_mean.numpy(), n.moving_variance.numpy()) for n in norms])
    for layer, name, value in switched:
        setattr(layer, name, value)
    for norm, pairs in zip(norms, zip(*measured, strict=True), strict=True):
        means, variances = np.stack(pairs, 1)
        norm.moving_mean.assign(means.mean(0))
        norm.moving_variance.assign(variances.mean(0) + means.var(0))


class _EpochCallback(keras.callbacks.Callback):  # type: ignore[misc]
    """Reports each epoch, keeps the best one by validation accuracy, and can resume."""

    def __init__(self, given: FitInput, batches: _Batches) -> None:
        super().__init__()
        self._given, self._batches = given, batches
        self._file = given.checkpoint / "network.npz" if given.checkpoint else None
        self._saved_at = time.monotonic()
        self.history: list[dict[str, float]] = []
        self.best_weights: list[Any] = []

    @property
    def best_epoch(self) -> int:
        if not self._given.validation:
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
            self._given.on_epoch(epoch)

    def _report(self, epochs_done: float) -> None:
        total = self._given.settings["epochs"]
        self._given.progress(f"Epoch {len(self.history) + 1} of {total}", epochs_done / total)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._report(epoch)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._report(len(self.history) + batch / len(self._batches))

    def on_test_begin(self, logs: Any = None) -> None:
        settle_statistics(self.model, self._given.train)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # oneDNN's ReLU turns NaN into 0, so the loss alone can hide ruined weights.
        if not all(np.isfinite(value).all() for value in [logs["loss"], *self.model.get_weights()]):
            raise ExperimentError(
                f"Training diverged: its numbers were no longer finite in epoch {epoch + 1}. "
                "Lower the learning rate."
            )
        self.history.append({"epoch": epoch + 1} | {k: float(v) for k, v in logs.items()})
        self._given.on_epoch(self.history[-1])
        self._batches.shuffle(epoch + 1)
        if self._given.validation:
            if self.best_epoch == epoch + 1:
                self.best_weights = self.model.get_weights()
            elif epoch + 1 - self.best_epoch >= self._given.settings["patience"]:
                self.model.stop_training = True
                return
        if self._file and time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            arrays = [variable.numpy() for variable in self._variables()] + self.best_weights
            with atomic(self._file) as scratch, scratch.open("wb") as file:
                np.savez(file, *arrays, history=json.dumps(self.history))
            self._saved_at = time.monotonic()


def train_network(
    given: FitInput, build: Callable[[Any], Any], optimizer: Callable[[], Any], smoothing: float = 0
) -> tuple[Any, int]:
    """Train `build(inputs)` with a softmax on top. Gives the model, and the epoch that it is from.

    `smoothing` is the share of each label that is spread over all classes.
    """

    def loss(labels: Any, probabilities: Any) -> Any:
        truth = keras.ops.one_hot(keras.ops.cast(labels, "int32"), given.classes)
        return keras.losses.categorical_crossentropy(truth, probabilities, False, smoothing)

    keras.utils.clear_session()
    keras.utils.set_random_seed(given.seed)
    example = given.train[:2]
    inputs = keras.Input(example.shape[1:])
    model = keras.Model(
        inputs, keras.layers.Dense(given.classes, activation="softmax")(build(inputs))
    )
    model.compile(optimizer(), loss, metrics=[keras.metrics.SparseCategoricalAccuracy("accuracy")])
    model.optimizer.build(model.trainable_variables)
    batches = _Batches(given.train, given)
    callback = _EpochCallback(given, batches)
    callback.set_model(model)
    callback.resume()
    batches.shuffle(len(callback.history))
    model.fit(
        batches,
        validation_data=_Batches(given.validation, given) if given.validation else None,
        initial_epoch=len(callback.history),
        epochs=given.settings["epochs"],
        callbacks=[callback],
        shuffle=False,
        verbose=0,
    )
    if callback.best_weights:
        model.set_weights(callback.best_weights)
    return model, callback.best_epoch


def device_name() -> str:
    return "GPU" if has_gpu() else "CPU"


def fit_network(
    given: FitInput, build: Callable[[Any], Any], optimizer: Callable[[], Any]
) -> Fitted:
    """Train a network that is served as it is."""
    model, epoch = train_network(given, build, optimizer)
    if not given.validation:
        settle_statistics(model, given.train)
    return Fitted(to_onnx(model, given.train[:2]), epochs=epoch, device=device_name())

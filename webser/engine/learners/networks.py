"""The networks that the papers train from scratch."""

from typing import Any

from webser.engine.learners.base import FitInput, Fitted
from webser.engine.learners.fitting import fit_network, one_cycle
from webser.engine.runtime.tensorflow_setup import keras

layers = keras.layers

_USUAL_RATE = 5e-4


def _rate(given: FitInput) -> Any:
    return one_cycle(given) if given.settings["one_cycle"] else given.settings["learning_rate"]


def _dense_stack(x: Any, widths: tuple[int, ...]) -> Any:
    for width in widths:
        x = layers.Dropout(0.2)(layers.Dense(width, activation="relu")(x))
    return x


def _normalise(x: Any) -> Any:
    return layers.BatchNormalization(epsilon=1e-8)(x)


def _before_normalising(given: FitInput) -> dict[str, Any]:
    """Options for a layer whose output is normalised, so that only its weights' direction counts.

    EmoRec2's learning rates would barely turn weights of the usual size. These start as much
    smaller as the rate is.
    """
    scale = min(1, given.settings["learning_rate"] / _USUAL_RATE)
    start = keras.initializers.VarianceScaling(scale**2, "fan_avg", "uniform")
    return {"activation": "relu", "kernel_initializer": start}


def _dense_top(x: Any, given: FitInput) -> Any:
    penalty = keras.regularizers.L1L2(1e-5, 1e-4)
    dense = layers.Dense(128, kernel_regularizer=penalty, **_before_normalising(given))
    return layers.Dropout(0.3)(_normalise(dense(layers.Dropout(0.4)(layers.Flatten()(x)))))


def pca_dnn(given: FitInput) -> Fitted:
    return fit_network(
        given,
        lambda x: _dense_stack(x, (1024, 512, 256, 128, 64, 32)),
        lambda: keras.optimizers.RMSprop(_rate(given)),
    )


def praat_ffnn(given: FitInput) -> Fitted:
    return fit_network(
        given,
        lambda x: _dense_stack(_normalise(x), (256, 256, 128)),
        lambda: keras.optimizers.Adam(_rate(given)),
    )


def cnn1d(given: FitInput) -> Fitted:
    def build(x: Any) -> Any:
        x = _normalise(x)
        for filters, width, pool in ((32, 5, 2), (64, 5, 4), (96, 5, 2), (128, 3, 4)):
            x = layers.Conv1D(filters, width, padding="same", **_before_normalising(given))(x)
            x = layers.Dropout(0.1)(_normalise(layers.MaxPooling1D(pool)(x)))
        return _dense_top(x, given)

    return fit_network(given, build, lambda: keras.optimizers.Adam(_rate(given)))


def cnn2d(given: FitInput) -> Fitted:
    def build(x: Any) -> Any:
        x = layers.Rescaling(1 / 255)(x)
        for filters, width, stride in ((16, 5, 2), (32, 3, 1), (64, 3, 1), (96, 3, 1)):
            x = layers.Conv2D(filters, width, stride, "same", **_before_normalising(given))(x)
            x = _normalise(layers.MaxPooling2D()(x))
        return _dense_top(x, given)

    return fit_network(given, build, lambda: keras.optimizers.Adam(_rate(given)))

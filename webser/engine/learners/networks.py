"""The networks that the papers train from scratch."""

from typing import Any

from webser.engine.learners.base import Fitted, Lesson
from webser.engine.learners.fitting import fit_network, one_cycle
from webser.engine.tensorflow_setup import keras

layers = keras.layers

_USUAL_RATE = 5e-4


def _rate(lesson: Lesson) -> Any:
    return one_cycle(lesson) if lesson.settings["one_cycle"] else lesson.settings["learning_rate"]


def _dense_stack(x: Any, widths: tuple[int, ...]) -> Any:
    for width in widths:
        x = layers.Dropout(0.2)(layers.Dense(width, activation="relu")(x))
    return x


def _normalise(x: Any) -> Any:
    # Keras's default momentum leaves the served statistics far behind after a short training.
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-8)(x)


def _before_normalising(lesson: Lesson) -> dict[str, Any]:
    """Options for a layer whose output is normalised, so that only its weights' direction counts.

    EmoRec2's learning rates would barely turn weights of the usual size. These start as much
    smaller as the rate is.
    """
    scale = min(1, lesson.settings["learning_rate"] / _USUAL_RATE)
    start = keras.initializers.VarianceScaling(scale**2, "fan_avg", "uniform")
    return {"activation": "relu", "kernel_initializer": start}


def _dense_top(x: Any, lesson: Lesson) -> Any:
    penalty = keras.regularizers.L1L2(1e-5, 1e-4)
    dense = layers.Dense(128, kernel_regularizer=penalty, **_before_normalising(lesson))
    return layers.Dropout(0.3)(_normalise(dense(layers.Dropout(0.4)(layers.Flatten()(x)))))


def pca_dnn(lesson: Lesson) -> Fitted:
    return fit_network(
        lesson,
        lambda x: _dense_stack(x, (1024, 512, 256, 128, 64, 32)),
        lambda: keras.optimizers.RMSprop(_rate(lesson)),
    )


def praat_ffnn(lesson: Lesson) -> Fitted:
    return fit_network(
        lesson,
        lambda x: _dense_stack(_normalise(x), (256, 256, 128)),
        lambda: keras.optimizers.Adam(_rate(lesson)),
    )


def cnn1d(lesson: Lesson) -> Fitted:
    def build(x: Any) -> Any:
        x = _normalise(x)
        for filters, width, pool in ((32, 5, 2), (64, 5, 4), (96, 5, 2), (128, 3, 4)):
            x = layers.Conv1D(filters, width, padding="same", **_before_normalising(lesson))(x)
            x = layers.Dropout(0.1)(_normalise(layers.MaxPooling1D(pool)(x)))
        return _dense_top(x, lesson)

    return fit_network(lesson, build, lambda: keras.optimizers.Adam(_rate(lesson)))


def cnn2d(lesson: Lesson) -> Fitted:
    def build(x: Any) -> Any:
        x = layers.Rescaling(1 / 255)(x)
        for filters, width, stride in ((16, 5, 2), (32, 3, 1), (64, 3, 1), (96, 3, 1)):
            x = layers.Conv2D(filters, width, stride, "same", **_before_normalising(lesson))(x)
            x = _normalise(layers.MaxPooling2D()(x))
        return _dense_top(x, lesson)

    return fit_network(lesson, build, lambda: keras.optimizers.Adam(_rate(lesson)))

"""The networks that the papers train from scratch."""

from typing import Any

from webser.engine.learners.base import Fitted, Lesson
from webser.engine.learners.fitting import fit_network, keras, one_cycle

layers = keras.layers


def _dense_stack(x: Any, widths: tuple[int, ...], dropout: float) -> Any:
    for width in widths:
        x = layers.Dropout(dropout)(layers.Dense(width, activation="relu")(x))
    return x


def _rate(lesson: Lesson) -> Any:
    return one_cycle(lesson) if lesson.settings["one_cycle"] else lesson.settings["learning_rate"]


def _penalty() -> Any:
    return keras.regularizers.L1L2(l1=1e-5, l2=1e-4)


def _normalise(x: Any) -> Any:
    # Keras's default momentum leaves the served statistics far behind after a short training.
    return layers.BatchNormalization(momentum=0.9)(x)


def pca_dnn(lesson: Lesson) -> Fitted:
    return fit_network(
        lesson,
        lambda x: _dense_stack(x, (1024, 512, 256, 128, 64, 32), dropout=0.2),
        lambda: keras.optimizers.RMSprop(_rate(lesson)),
    )


def praat_ffnn(lesson: Lesson) -> Fitted:
    return fit_network(
        lesson,
        lambda x: _dense_stack(_normalise(x), (256, 256, 128), dropout=0.2),
        lambda: keras.optimizers.Adam(_rate(lesson)),
    )


def cnn1d(lesson: Lesson) -> Fitted:
    def build(x: Any) -> Any:
        x = _normalise(x)
        for filters, width, pool in ((32, 5, 2), (64, 5, 4), (96, 5, 2), (128, 3, 4)):
            x = layers.Conv1D(filters, width, padding="same", activation="relu")(x)
            x = _normalise(layers.MaxPooling1D(pool)(x))
        x = layers.Dropout(0.4)(layers.Flatten()(x))
        return layers.Dropout(0.3)(layers.Dense(128, activation="relu", kernel_regularizer=_penalty())(x))

    return fit_network(lesson, build, lambda: keras.optimizers.Adam(_rate(lesson)))


def cnn2d(lesson: Lesson) -> Fitted:
    def build(x: Any) -> Any:
        x = layers.Rescaling(1 / 255)(x)
        for filters, width, stride in ((16, 5, 2), (32, 3, 1), (64, 3, 1), (96, 3, 1)):
            x = layers.Conv2D(filters, width, stride, padding="same", activation="relu")(x)
            x = _normalise(layers.MaxPooling2D()(x))
        x = layers.Dropout(0.4)(layers.Flatten()(x))
        return layers.Dropout(0.3)(layers.Dense(128, activation="relu", kernel_regularizer=_penalty())(x))

    return fit_network(lesson, build, lambda: keras.optimizers.Adam(_rate(lesson)))

"""A new head on VGG-16 or ResNet18, and as much tuning of their blocks as the settings allow."""

from typing import Any

from webser.engine.features.imagenet import apply_blocks
from webser.engine.learners.base import FitInput, Fitted
from webser.engine.learners.fitting import fit_network, one_cycle
from webser.engine.runtime.downloads import fetch
from webser.engine.runtime.pretrained import IMAGENET
from webser.engine.runtime.tensorflow_setup import keras

layers = keras.layers


def _fine_tune(backbone: str, given: FitInput) -> Fitted:
    tensors = fetch(IMAGENET[backbone], progress=lambda stage, _: given.progress(stage, 0))

    def build(x: Any) -> Any:
        blocks = range(given.settings["frozen_blocks"], given.settings["blocks"])
        inputs, x = x, apply_blocks(x, backbone, tensors, blocks)
        if blocks and not given.settings["tune_convolutions"]:
            for layer in keras.Model(inputs, x).layers:
                layer.trainable = not isinstance(layer, layers.Conv2D)
        # Pooled over time alone: unlike in a photograph, height means something in a spectrogram.
        over_time = (1, x.shape[2])
        pooled = [layers.AveragePooling2D(over_time)(x), layers.MaxPooling2D(over_time)(x)]
        x = layers.Flatten()(layers.Concatenate()(pooled))
        x = layers.Dropout(0.25)(layers.BatchNormalization(momentum=0.9)(x))
        x = layers.Dense(512, activation="relu")(x)
        return layers.Dropout(0.5)(layers.BatchNormalization(momentum=0.9)(x))

    return fit_network(given, build, lambda: keras.optimizers.AdamW(one_cycle(given), 0.01))


def vgg16(given: FitInput) -> Fitted:
    return _fine_tune("vgg16", given)


def resnet18(given: FitInput) -> Fitted:
    return _fine_tune("resnet18", given)

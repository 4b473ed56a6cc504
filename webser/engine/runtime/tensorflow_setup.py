"""TensorFlow and Keras, imported after the settings that they read only once."""

import os

# A user's keras.json, or their shell, may name another.
os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without growth, one job would take all of a GPU's memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# Off by default on processors without AVX-512, where it still trains two to five times as fast.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

import keras
import tensorflow as tf

__all__ = ["has_gpu", "keras", "tf"]


def has_gpu() -> bool:
    return bool(keras.distribution.list_devices("gpu"))

"""From a Keras model to an ONNX graph."""

import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any

from webser.engine.arrays import Floats
from webser.engine.runtime.tensorflow_setup import keras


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

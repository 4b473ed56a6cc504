"""VGG-16 and ResNet18 in Keras, filled with torchvision's ImageNet weights.

Each network is five blocks. The first takes RGB pictures with values from 0 to 255.
"""

from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.runtime.downloads import Tensors
from webser.engine.runtime.keras_export import to_onnx
from webser.engine.runtime.tensorflow_setup import keras

layers = keras.layers

_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_VGG_CONVOLUTIONS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


def _filled(layer: Any, x: Any, weights: list[Floats]) -> Any:
    output = layer(x)
    layer.set_weights(weights)
    return output


def _convolve(x: Any, kernel: Floats, *bias: Floats, stride: int = 1) -> Any:
    filters, _, width, _ = kernel.shape
    # Keras's "same" pads one side only when striding, whereas PyTorch always pads both.
    if stride > 1:
        x = layers.ZeroPadding2D(width // 2)(x)
    layer = layers.Conv2D(
        filters, width, stride, "valid" if stride > 1 else "same", use_bias=bool(bias)
    )
    return _filled(layer, x, [kernel.transpose(2, 3, 1, 0), *bias])


def _vgg16_block(x: Any, block: int, tensor: Tensors) -> Any:
    for n in _VGG_CONVOLUTIONS[block]:
        x = layers.ReLU()(
            _convolve(x, tensor(f"features.{n}.weight"), tensor(f"features.{n}.bias"))
        )
    return layers.MaxPooling2D()(x)


def _resnet18_block(x: Any, block: int, tensor: Tensors) -> Any:
    def step(x: Any, convolution: str, norm: str, stride: int = 1) -> Any:
        x = _convolve(x, tensor(f"{convolution}.weight"), stride=stride)
        names = ("weight", "bias", "running_mean", "running_var")
        layer = layers.BatchNormalization(momentum=0.9, epsilon=1e-5)
        return _filled(layer, x, [tensor(f"{norm}.{name}") for name in names])

    if block == 0:
        x = layers.ReLU()(step(x, "conv1", "bn1", stride=2))
        return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    for unit in range(2):
        name, stride = f"layer{block}.{unit}", 2 if block > 1 and unit == 0 else 1
        y = layers.ReLU()(step(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = step(y, f"{name}.conv2", f"{name}.bn2")
        if stride > 1:
            x = step(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        x = layers.ReLU()(layers.Add()([x, y]))
    return x


def apply_blocks(x: Any, backbone: str, tensors: Tensors, blocks: range) -> Any:
    """Pass a Keras tensor through some of a network's blocks."""
    block_of = {"vgg16": _vgg16_block, "resnet18": _resnet18_block}[backbone]
    for block in blocks:
        if block == 0:
            x = layers.Rescaling((1 / 255 / _DEVIATION).tolist(), (-_MEAN / _DEVIATION).tolist())(x)
        x = block_of(x, block, tensors)
    return x


def frozen_graph(backbone: str, tensors: Tensors, *, blocks: int, size: int) -> bytes:
    """The first blocks as an ONNX graph."""
    inputs = keras.Input((size, size, 3))
    model = keras.Model(inputs, apply_blocks(inputs, backbone, tensors, range(blocks)))
    return to_onnx(model, np.zeros((1, size, size, 3), np.float32))

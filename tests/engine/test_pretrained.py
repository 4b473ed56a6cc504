"""The known values come from PyTorch: Hugging Face Transformers 5.27 for Whisper and ResNet18, and
VGG-16's published layer list run with `torch.nn.functional`, all on the same weights and inputs."""

import numpy as np
import pytest

from tests import needs
from webser.engine.features.images import FrozenBlocks, MelImage
from webser.engine.recipes import RECIPES
from webser.engine.runtime.pretrained import IMAGENET

TIME = np.arange(16_000) / 16_000
SWEEP = np.sin(2 * np.pi * (120 * TIME + 900 * TIME**2)) * np.sin(2 * np.pi * 3 * TIME) ** 2
SIGNAL = (0.1 * SWEEP + 0.02 * np.sin(2 * np.pi * 2_500 * TIME)).astype(np.float32)
WHISPER = {
    "whisper-base": "-.2818 .0461 -.0509 .0806 -.2766 .7119 -.0448 .1085 -.7696 .3978 -.2707 -.3562",
    "whisper": "-.7955 -.1571 .4658 .3013 -.7464 -.3647 .8438 .6535 -.6809 .0519 1.4222 .2613",
}
STRONGEST_CHANNELS = {
    "resnet18": {76: 26.6919, 68: 14.8904, 147: 13.6339, 134: 13.5592, 160: 13.4472},
    "vgg16": {360: 14.9258, 79: 14.5164, 326: 14.4023, 100: 12.3432, 471: 10.7836},
}


@pytest.mark.slow
@pytest.mark.parametrize("recipe", WHISPER)
def test_the_encoder_equals_the_reference_implementation(recipe):
    served = RECIPES[recipe].front_end({})
    exact = served.model_copy(update={"halved_after": None, "quantised": False})
    unquantised = served.model_copy(update={"quantised": False})
    outputs = []
    for encoder in (exact, unquantised, served):
        needs.weights(encoder)
        outputs.append(encoder(SIGNAL, 16_000))
    known = [float(value) for value in WHISPER[recipe].split()]
    assert outputs[0][:: len(outputs[0]) // 12] == pytest.approx(known, abs=2e-3)
    assert np.corrcoef(outputs[1], outputs[2])[0, 1] > 0.995


def test_the_way_to_a_gpu_gives_the_features_that_are_served(monkeypatch):
    served = RECIPES["whisper-base"].front_end({})
    needs.weights(served)
    monkeypatch.setattr("webser.engine.features.whisper.gpu_names", lambda: ["pretended"])
    monkeypatch.setattr("webser.engine.runtime.tensorflow_setup.has_gpu", lambda: True)
    monkeypatch.setattr("webser.engine.features.whisper._WORTH_A_GPU", 1)
    bulk = served.in_bulk()
    assert bulk.keywords["run"]
    for samples in (SIGNAL, SIGNAL[:9_000]):
        expected = served(samples, 16_000)
        assert np.linalg.norm(bulk(samples, 16_000) - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("backbone", STRONGEST_CHANNELS)
def test_imagenet_weights_are_loaded_right(backbone):
    network = FrozenBlocks(
        weights=IMAGENET[backbone], backbone=backbone, blocks=5, image=MelImage(size=64)
    )
    needs.weights(network)
    y, x = np.mgrid[:64, :64]
    picture = (np.stack([4 * y, 3 * x + 2 * y, x * y], -1) % 256).astype(np.float32)
    channels = network.run(picture[None]).mean((0, 1, 2))
    strongest = {int(at): channels[at] for at in np.argsort(-channels)[:5]}
    assert strongest == pytest.approx(STRONGEST_CHANNELS[backbone], abs=2e-3)

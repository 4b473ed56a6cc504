"""The known values come from PyTorch: Hugging Face Transformers 5.27 for Whisper and ResNet18, and
VGG-16's published layer list run with `torch.nn.functional`, all on the same weights and inputs."""

from dataclasses import replace

import numpy as np
import pytest

from tests import needs
from webser.engine.errors import ModelError
from webser.engine.features.images import FrozenBlocks, MelImage
from webser.engine.pretrained import WHISPER_BASE
from webser.engine.recipes import RECIPES

TIME = np.arange(16_000) / 16_000
SWEEP = np.sin(2 * np.pi * (120 * TIME + 900 * TIME**2)) * np.sin(2 * np.pi * 3 * TIME) ** 2
SIGNAL = (0.1 * SWEEP + 0.02 * np.sin(2 * np.pi * 2_500 * TIME)).astype(np.float32)
WHISPER = {
    "whisper-base": "-.2818 -.0509 1.7393 1.6911 -.2766 -.0448 1.5005 1.5258 -.7696 -.2707 1.4551 1.1712",
    "whisper": "-.4981 -.4802 .2728 -.7955 -.4349 .4106 -.7464 -.5267 .5544 -.6809 -.0181 .5467",
}
STRONGEST_CHANNELS = {
    "resnet18": {76: 26.6919, 68: 14.8904, 147: 13.6339, 134: 13.5592, 160: 13.4472},
    "vgg16": {360: 14.9258, 79: 14.5164, 326: 14.4023, 100: 12.3432, 471: 10.7836},
}


@pytest.mark.parametrize("recipe", WHISPER)
def test_the_encoder_equals_the_reference_implementation(recipe):
    served = RECIPES[recipe].front_end({})
    exact, unquantised = (
        replace(served, halved=False, quantised=False),
        replace(served, quantised=False),
    )
    outputs = []
    for encoder in (exact, unquantised, served):
        needs.weights(encoder)
        outputs.append(encoder(SIGNAL, 16_000))
    known = [float(value) for value in WHISPER[recipe].split()]
    assert outputs[0][:: len(outputs[0]) // 12] == pytest.approx(known, abs=2e-3)
    assert np.corrcoef(outputs[1], outputs[2])[0, 1] > 0.995


@pytest.mark.parametrize("backbone", STRONGEST_CHANNELS)
def test_imagenet_weights_are_loaded_right(backbone):
    network = FrozenBlocks(backbone, 5, MelImage(64))
    needs.weights(network)
    y, x = np.mgrid[:64, :64]
    picture = (np.stack([4 * y, 3 * x + 2 * y, x * y], -1) % 256).astype(np.float32)
    channels = network.run(picture[None]).mean((0, 1, 2))
    strongest = {int(at): channels[at] for at in np.argsort(-channels)[:5]}
    assert strongest == pytest.approx(STRONGEST_CHANNELS[backbone], abs=2e-3)


def test_weights_from_a_named_folder_are_checked(tmp_path, monkeypatch):
    needs.weights(RECIPES["whisper-base"].front_end({}))
    downloaded, own = WHISPER_BASE.fetch(), tmp_path / "openai/whisper-base/model.safetensors"
    monkeypatch.setenv("WEBSER_WEIGHTS", str(tmp_path))
    with pytest.raises(
        ModelError, match=r"is missing\. Save https://huggingface\.co/openai/whisper-base"
    ):
        WHISPER_BASE.fetch()
    own.parent.mkdir(parents=True)
    own.write_bytes(b"half a download")
    with pytest.raises(ModelError, match="damaged"):
        WHISPER_BASE.fetch()
    own.unlink()
    own.symlink_to(downloaded)
    assert WHISPER_BASE.fetch() == own

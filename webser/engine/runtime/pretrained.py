"""The pretrained networks that webser knows, each pinned to one exact file on Hugging Face."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator

from webser.engine.records import Record, Text


class Weights(Record):
    """One exact file. A model trained on these weights is never served with any others."""

    repository: Text
    revision: Text
    sha256: Text


WHISPER_BASE = Weights(
    repository="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    sha256="07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
)
WHISPER_SMALL = Weights(
    repository="openai/whisper-small",
    revision="973afd24965f72e36ca33b3055d56a652f456b4d",
    sha256="1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
)
WHISPER_LARGE = Weights(
    repository="openai/whisper-large-v3-turbo",
    revision="41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    sha256="542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
)
IMAGENET = {
    "vgg16": Weights(
        repository="timm/vgg16.tv_in1k",
        revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
    "resnet18": Weights(
        repository="timm/resnet18.tv_in1k",
        revision="bbd144b3e5565108aad885f145491d11bc6ce807",
        sha256="694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
}
KNOWN = (WHISPER_BASE, WHISPER_SMALL, WHISPER_LARGE, *IMAGENET.values())
"""All that a model file may ask for, so that no stranger's file chooses what is downloaded."""

PART_HASHES: Mapping[Weights, Mapping[str, str]] = {
    WHISPER_SMALL: {
        "model.encoder.conv": "b44a8c493480f07a8f40901cc2a3e453fd04a6e1d17345a93495ffc5d3f10ea1",
        "model.encoder.embed_positions": "b6a8e223a48c8a16abfb4ad991674018bc9ecf4ee58fd21cd78ef19947021db3",
        "model.encoder.layers.0.": "2f4faa65b7315d66f7f5874c5542a523f713f3785c049081767a92afea4169cd",
        "model.encoder.layers.1.": "d3515c9499f9f395cb1e6494fed400aa025875b39c1d5038bcfbcc0a07054be8",
        "model.encoder.layers.2.": "80ec3df4969203708d0e8696598e8817550c02cc910f553e4c3e7de1ba0d50c0",
        "model.encoder.layers.3.": "76c9ad05107db38f25c2289e34bb87587285c94d473291f924b8bd2bc5ddf776",
        "model.encoder.layers.4.": "38be00f3ecc644af450c06b99f1c06ed8e0ee37b4834da24407795aa2460f9de",
        "model.encoder.layers.5.": "8e86fe61b88ccbad0547a16364a9c2170f4a2902cc2b6ac340fb9767b5d4024e",
    },
    WHISPER_BASE: {
        "model.encoder.conv": "c14a26eae493f3aaa938392b1878da5a38f9ffb4c35fe4684d67d21b9e07cda4",
        "model.encoder.embed_positions": "ba0a8b4f8f031adadbe30ab80d3d30d97c010691f8a9dce840a1ff9cef090c4a",
        "model.encoder.layers.0.": "b3f46a4f9e9cc8770de22d54bffe2c09a4398f0a5a277294743857ffc1c1d6db",
        "model.encoder.layers.1.": "57f1fa6a30ed56f64a720eac6ebf8579e810133a089c20876771f9008b1529c8",
        "model.encoder.layers.2.": "b2f3b58bcfa70cc2d22e994517a5a3c54d94cd96cc5026742d27381fe4ab5300",
        "model.encoder.layers.3.": "bb31b256653f6482cf2812d446d6bf24fe3bc3055136bc50e45994c85389ff67",
    },
}
"""The parts that can be downloaded without the rest of their file. A part is the tensors whose names
start alike, and its SHA-256 is that of their bytes."""


def _known(weights: Weights) -> Weights:
    if weights not in KNOWN:
        raise ValueError("webser does not know these pretrained weights")
    return weights


KnownWeights = Annotated[Weights, AfterValidator(_known)]

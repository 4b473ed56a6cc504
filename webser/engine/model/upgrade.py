"""From an older model's manifest to today's format, with the answers that it gave before.

Format 1 named its recipe and left the rest to the code, so this spells out what that code did. It
must never follow the catalogue of recipes, which is free to change.
"""

import math
from typing import Any

from webser.engine.runtime.pretrained import (
    IMAGENET,
    WHISPER_BASE,
    WHISPER_LARGE,
    WHISPER_SMALL,
    Weights,
)

Json = dict[str, Any]

_WHISPERS: dict[str, tuple[Weights, Json]] = {
    "whisper": (WHISPER_SMALL, {"first": 4, "last": 6, "halved_after": 2}),
    "whisper-base": (WHISPER_BASE, {"first": 2, "last": 4, "halved_after": None}),
    "whisper-large": (WHISPER_LARGE, {"first": 15, "last": 22, "halved_after": None}),
}
_TWO_WAY = {"top_db": 36, "level_db": 68, "over_noise": False, "remove_offset": False}
_EMOREC2 = _TWO_WAY | {"top_db": 28, "level_db": 60}
_SUMMARY = {"kind": "spectral-summary", "n_fft": 2048, "hop": 512}
_PRAAT = {"kind": "voice-statistics", "highest_formant_hz": 5_500}
_IMAGE = {
    "kind": "mel-image",
    "size": 128,
    "low_hz": 0,
    "high_hz": 8_000,
    "window": 512,
    "hop": 160,
}
_FIXED: dict[str, tuple[Json, Json, str]] = {
    "pca-dnn": (_TWO_WAY, _SUMMARY, "min-max, PCA"),
    **dict.fromkeys(("tree", "forest", "mlp", "dummy"), (_TWO_WAY, _SUMMARY, "min-max")),
    **dict.fromkeys(("praat-ffnn", "praat-knn"), (_EMOREC2, _PRAAT, "min-max, pruned")),
    "cnn1d": (_EMOREC2, {"kind": "contours", "n_fft": 400, "hop": 160, "steps": 256}, "min-max"),
    "cnn2d": (_EMOREC2, _IMAGE | {"low_hz": 50, "high_hz": 4_000}, "none"),
}


def _steps(recipe: str, settings: Json) -> tuple[Json, Json, str]:
    """A recipe's conditioning, front end and scaling."""
    if recipe in _FIXED:
        return _FIXED[recipe]
    if recipe in _WHISPERS:
        weights, layers = _WHISPERS[recipe]
        encoder = {"kind": "whisper-means", "weights": weights.model_dump(), "quantised": True}
        return _TWO_WAY | {"over_noise": True}, encoder | layers, "none"
    weights, front_end = IMAGENET[recipe], _IMAGE | {"size": settings["image_size"]}
    if blocks := settings["frozen_blocks"]:
        front_end = {
            "kind": "frozen-blocks",
            "weights": weights.model_dump(),
            "backbone": recipe,
            "blocks": blocks,
            "image": front_end,
        }
    return _TWO_WAY, front_end, "none"


def _from_format_1(old: Json) -> Json:
    conditioning, front_end, scaling = _steps(old["recipe"], old["settings"])
    voices = [voice.rpartition("/") for voice in old["voices"]]
    # Format 1 also called a confidence unsure if it equalled the threshold. At 1, that was all of them.
    threshold = old["unsure_below"] and math.nextafter(old["unsure_below"], 1)
    dropped = ("features", "pretrained_sha256", "voices")
    return {name: value for name, value in old.items() if name not in dropped} | {
        "format": 2,
        "pipeline": {
            "rate": 16_000,
            "by_segment": False,
            "conditioning": conditioning,
            "front_end": front_end,
        },
        "scaling": scaling,
        "outputs": ["probabilities"],
        "unsure_below": threshold,
        "linear_head": old["recipe"] in _WHISPERS,
        "plain_clips": 0,
        "speakers": [{"origin": origin, "name": name} for origin, _, name in voices],
    }


def upgrade_manifest(manifest: Json) -> Json:
    """A manifest of any released format, in today's. One of today's or a newer is left as it is."""
    return _from_format_1(manifest) if manifest["format"] == 1 else manifest

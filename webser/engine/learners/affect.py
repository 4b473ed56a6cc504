"""Arousal and valence from a head's evidence for each emotion, with no ratings.

Each emotion has a usual place on the plane of arousal and valence, and an answer lies between those
places, by its probabilities. These are softened, so that evidence too faint to name an emotion still
moves the point: calm talk is livelier or flatter, warmer or colder.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from webser.engine.arrays import Floats
from webser.engine.runtime.graph import Graph

OUTPUTS = ("arousal", "valence")
_PLACES = {
    "neutral": (-0.2, 0),
    "calm": (-0.6, 0.4),
    "happy": (0.6, 0.9),
    "sad": (-0.7, -0.6),
    "angry": (0.9, -0.7),
    "fear": (0.5, -0.6),
    "disgust": (0.1, -0.6),
    "surprise": (0.7, 0.3),
    "boredom": (-0.7, -0.3),
}
"""Our reading of Russell's circumplex."""
_SOFTNESS = 0.3
_STRONG = 0.95
_STRONG_VALUE = 0.8
"""What the strongest twentieth of the acted speech lies beyond."""


def places_of(emotions: Sequence[str]) -> Floats | None:
    """In the shape (emotions, 2), if all are known and they span both ways of both axes."""
    if not set(emotions) <= set(_PLACES):
        return None
    places = np.array([_PLACES[name] for name in emotions], np.float32)
    return places if np.all((places.min(0) < -0.5) & (places.max(0) > 0.5)) else None


def affect(
    graph: Graph,
    features: str,
    step: tuple[Floats, Floats],
    places: Floats,
    plain: Floats,
    acted: Floats,
) -> list[str]:
    """Add the `OUTPUTS` to a graph. The median of the plain speech is 0 on both.

    `step` is the weights and bias that give evidence, and `plain` and `acted` are what they give.
    """
    usual = np.median(softmax(_SOFTNESS * plain, 1) @ places, 0)
    strong = np.quantile(np.abs(softmax(_SOFTNESS * acted, 1) @ places - usual), _STRONG, 0)
    stretched = (places - usual) * np.arctanh(_STRONG_VALUE) / strong.clip(1e-6)
    shares = graph.op("Softmax", graph.op("Gemm", features, *(_SOFTNESS * part for part in step)))
    return [graph.op("Tanh", graph.op("MatMul", shares, axis[:, None])) for axis in stretched.T]

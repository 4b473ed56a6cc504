"""webser's own model, in three sizes."""

from webser.engine.features.whisper import WhisperEncoder
from webser.engine.recipes.base import Cost, Recipe
from webser.engine.runtime.pretrained import WHISPER_BASE, WHISPER_LARGE, WHISPER_SMALL
from webser.engine.sound.conditioning import Conditioning


def _whisper(
    name: str, title: str, summary: str, encoder: WhisperEncoder, cost: Cost, **defaults: float
) -> Recipe:
    return Recipe(
        name,
        title,
        summary,
        Conditioning(top_db=36, level_db=68, over_noise=True),
        front_end=lambda _: encoder,
        learner="linear:lda",
        cost=lambda _: cost,
        defaults={"shrinkage": 0.6, "robust": True, **defaults},
    )


RECIPES = (
    _whisper(
        "whisper",
        "Whisper",
        "The default. A linear head on the middle layers of Whisper-small: accurate on new voices, "
        "and trained in a few minutes. Downloads 1 GB once.",
        WhisperEncoder(WHISPER_SMALL, first=4, last=6, halved_after=2),
        Cost(30, 0.5),
    ),
    _whisper(
        "whisper-base",
        "Whisper base",
        "The smallest and quickest of the three. Downloads 0.3 GB once.",
        WhisperEncoder(WHISPER_BASE, first=2, last=4),
        Cost(15, 0.3),
        robust=False,
    ),
    _whisper(
        "whisper-large",
        "Whisper large",
        "The most accurate of the three, for files rather than the microphone. Downloads 1.6 GB once.",
        WhisperEncoder(WHISPER_LARGE, first=15, last=22, worth_a_gpu=True),
        Cost(300, 4),
        robust=False,
        shrinkage=0.9,
    ),
)

"""webser's own model, in three sizes."""

from webser.engine.conditioning import Conditioning
from webser.engine.features.whisper import WhisperEncoder
from webser.engine.pretrained import WHISPER_BASE, WHISPER_LARGE, WHISPER_SMALL
from webser.engine.recipes.base import Cost, Recipe


def _whisper(name: str, title: str, summary: str, encoder: WhisperEncoder, cost: Cost) -> Recipe:
    return Recipe(
        name,
        title,
        summary,
        Conditioning(top_db=36, level_db=68),
        front_end=lambda _: encoder,
        learner="linear:lda",
        cost=lambda _: cost,
        defaults={"shrinkage": 0.8},
    )


RECIPES = (
    _whisper(
        "whisper",
        "Whisper",
        "The default. A linear head on the middle layers of Whisper-small: accurate on new voices, "
        "and trained in about a minute. Downloads 1 GB once.",
        WhisperEncoder(WHISPER_SMALL, first=3, last=6),
        Cost(25, 1),
    ),
    _whisper(
        "whisper-base",
        "Whisper base",
        "The smallest and quickest of the three. Downloads 0.3 GB once.",
        WhisperEncoder(WHISPER_BASE, first=2, last=4),
        Cost(10, 0.5),
    ),
    _whisper(
        "whisper-large",
        "Whisper large",
        "The largest of the three, for files rather than the microphone. Downloads 1.6 GB once.",
        WhisperEncoder(WHISPER_LARGE, first=11, last=20),
        Cost(200, 4),
    ),
)

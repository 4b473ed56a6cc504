"""webser's own models: a linear head on Whisper's encoder, in three sizes and with tuned layers."""

from webser.engine.features.pipeline import AnyFrontEnd
from webser.engine.features.whisper import WhisperEncoder, WhisperFrames
from webser.engine.recipes.base import Cost, Recipe
from webser.engine.runtime.pretrained import WHISPER_BASE, WHISPER_LARGE, WHISPER_SMALL
from webser.engine.sound.conditioning import Conditioning

_CONDITIONING = Conditioning(top_db=36, level_db=68, over_noise=True, remove_offset=True)


def _whisper(
    name: str,
    title: str,
    summary: str,
    encoder: AnyFrontEnd,
    cost: Cost,
    learner: str = "heads:frozen",
    **defaults: float,
) -> Recipe:
    return Recipe(
        name,
        title,
        summary,
        _CONDITIONING,
        front_end=lambda _: encoder,
        learner=learner,
        cost=lambda _: cost,
        by_segment=True,
        linear_head=True,
        defaults=defaults,
    )


RECIPES = (
    _whisper(
        "whisper",
        "Whisper",
        "The default. A linear head on the middle layers of Whisper-small: accurate on new voices, "
        "and trained in a few minutes. Downloads 183 MB once.",
        WhisperEncoder(weights=WHISPER_SMALL, first=4, last=6, halved_after=2),
        Cost(30, 0.5),
        shrinkage=0.6,
        robust=True,
    ),
    _whisper(
        "whisper-tuned",
        "Whisper, tuned",
        "Tunes layers 3 to 6 of Whisper-small before the linear head, as the starter model does. For "
        "thousands of clips, and best with a GPU. Downloads 183 MB once.",
        WhisperFrames(weights=WHISPER_SMALL, layers=2),
        Cost(12, 12),
        "tuning:tuned",
        shrinkage=0.75,
        kept_change=0.5,
        altered_copies=3,
        epochs=4,
        batch_size=44,
        learning_rate=1e-3,
    ),
    _whisper(
        "whisper-base",
        "Whisper base",
        "The smallest and quickest of the four. Downloads 57 MB once.",
        WhisperEncoder(weights=WHISPER_BASE, first=2, last=4),
        Cost(15, 0.3),
        shrinkage=0.6,
        robust=False,
    ),
    _whisper(
        "whisper-large",
        "Whisper large",
        "The most accurate of the four, for files rather than the microphone. Downloads 1.6 GB once.",
        WhisperEncoder(weights=WHISPER_LARGE, first=15, last=22),
        Cost(300, 4),
        robust=False,
        shrinkage=0.9,
    ),
)

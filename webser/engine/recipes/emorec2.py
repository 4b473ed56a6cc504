"""The models of the EmoRec2 paper, and of the EmoRec before it."""

from webser.engine.features.contours import Contours
from webser.engine.features.images import MelImage
from webser.engine.features.praat import VoiceStatistics
from webser.engine.recipes.base import Cost, Recipe
from webser.engine.sound.conditioning import Conditioning

_CONDITIONING = Conditioning(top_db=28, level_db=60)
_NETWORK = {"patience": 0, "batch_size": 32, "one_cycle": False, "augment": True}
_QUICK = {"patience": 0, "batch_size": 64, "learning_rate": 2e-3, "one_cycle": True}
_AUGMENTATION = (
    "The paper's Adobe Audition effects are replaced: reduced quality is 8 kHz μ-law, and pitch is "
    "shifted by resampling, which also changes the pace. Background talk is three other training "
    "speakers. Street noise is synthetic unless you give your own. All strengths are ours."
)
_FRAMES = (
    "At 16 kHz, a hop of 160 samples gives the paper's “about 100” frames a second. Its window of "
    "800 and hop of 400 were for 48 kHz."
)
_LAYERS = (
    "The layers' sizes, dropout rates and penalties are ours: the paper's text does not give them."
)
_START = "Initial weights are scaled down with the learning rate, which is otherwise too low to move them."
_PATIENCE = (
    "Training stops early once validation no longer gains. The paper runs every epoch: patience 0."
)
_STATISTICS = (
    "The paper does not list its 64 statistics. Ours are six each of pitch, intensity, harmonicity "
    "and five formants, five jitters, six shimmers, four slopes and the voiced share."
)

RECIPES = (
    Recipe(
        "praat-ffnn",
        "Praat network",
        "64 statistics of pitch, formants, intensity and voice quality, into a dense network.",
        _CONDITIONING,
        front_end=lambda _: VoiceStatistics(),
        scaling="min-max, pruned",
        learner="networks:praat_ffnn",
        cost=lambda _: Cost(15, 0.05),
        defaults={"epochs": 250, "learning_rate": 5e-5, **_NETWORK, "patience": 25},
        cpu_preset={"epochs": 20, **_QUICK},
        published={"ravdess": 0.6143, "emodb": 0.3576, "savee": 0.2024},
        departures=(_STATISTICS, _LAYERS, _PATIENCE, _AUGMENTATION),
    ),
    Recipe(
        "praat-knn",
        "Praat k-NN",
        "The first EmoRec: nearest neighbours among Praat's voice statistics.",
        _CONDITIONING,
        front_end=lambda _: VoiceStatistics(),
        scaling="min-max, pruned",
        learner="classic:knn",
        cost=lambda _: Cost(15, 0.2),
        defaults={"neighbours": 7, "augment": False},
        departures=(
            _STATISTICS,
            "The first EmoRec used three formants and no harmonicity, and scored 20 to 35%. Its k "
            "is not given.",
        ),
    ),
    Recipe(
        "cnn1d",
        "1D CNN",
        "13 MFCCs, energy and zero crossings over time, into four convolution blocks.",
        _CONDITIONING,
        front_end=lambda _: Contours(),
        scaling="min-max",
        learner="networks:cnn1d",
        cost=lambda _: Cost(4, 0.5),
        defaults={"epochs": 150, "learning_rate": 5e-5, **_NETWORK, "patience": 10},
        cpu_preset={"epochs": 15, **_QUICK},
        published={"ravdess": 0.7893, "emodb": 0.3175, "savee": 0.1845},
        departures=(_FRAMES, _LAYERS, _START, _PATIENCE, _AUGMENTATION),
    ),
    Recipe(
        "cnn2d",
        "2D CNN",
        "128-pixel mel pictures of 50 to 4,000 Hz, into four convolution blocks.",
        _CONDITIONING,
        front_end=lambda _: MelImage(size=128, low_hz=50, high_hz=4_000),
        learner="networks:cnn2d",
        cost=lambda _: Cost(4, 2),
        defaults={"epochs": 10, "learning_rate": 1e-5, **_NETWORK},
        cpu_preset={"epochs": 6, **_QUICK},
        published={"ravdess": 0.7571, "emodb": 0.2549, "savee": 0.2202},
        departures=(_FRAMES, _LAYERS, _START, _AUGMENTATION),
    ),
)

"""The models of “Two-Way Feature Extraction for Speech Emotion Recognition Using Deep Learning”."""

from typing import Literal

from webser.engine.features.images import FrozenBlocks, MelImage
from webser.engine.features.pipeline import AnyFrontEnd
from webser.engine.features.summary import SpectralSummary
from webser.engine.learners.base import Settings
from webser.engine.recipes.base import Cost, Recipe
from webser.engine.runtime.pretrained import IMAGENET
from webser.engine.sound.conditioning import Conditioning

_CONDITIONING = Conditioning(top_db=36, level_db=68)
_PREPARATION = (
    "Clips are resampled to 16 kHz, trimmed at 36 dB and levelled, so that pauses and the distance "
    "to the microphone do not change the answer. The paper names no preparation."
)
_FEATURES = (
    "40 MFCCs, 128 log-mel bands and 12 chroma bins already make the paper's 180 features. It also "
    "names spectral centroid and roll-off, so those are included: 182 in all."
)


def _baseline(
    name: str, title: str, summary: str, milliseconds: float, **published: float
) -> Recipe:
    return Recipe(
        name,
        title,
        summary,
        _CONDITIONING,
        front_end=lambda _: SpectralSummary(),
        scaling="min-max",
        learner=f"classic:{name}",
        cost=lambda _: Cost(3, milliseconds),
        published=published,
        departures=(_PREPARATION, _FEATURES, "The features are min-max scaled, without PCA."),
    )


def _imagenet(
    name: Literal["vgg16", "resnet18"],
    title: str,
    block_ms: tuple[float, ...],
    defaults: Settings,
    preset: Settings,
    departures: tuple[str, ...] = (),
    **published: float,
) -> Recipe:
    """`block_ms` is what it costs to train each block on one 224-pixel picture."""

    def front_end(settings: Settings) -> AnyFrontEnd:
        image = MelImage(size=settings["image_size"])
        if not (frozen := min(settings["frozen_blocks"], settings["blocks"])):
            return image
        return FrozenBlocks(weights=IMAGENET[name], backbone=name, blocks=frozen, image=image)

    def cost(settings: Settings) -> Cost:
        area, frozen = (settings["image_size"] / 224) ** 2, settings["frozen_blocks"]
        used = block_ms[: settings["blocks"]]
        return Cost(4 + area * sum(used[:frozen]) / 4, 1 + area * sum(used[frozen:]))

    return Recipe(
        name,
        title,
        f"{title} with ImageNet weights, fine-tuned on log-mel pictures with the one-cycle schedule.",
        _CONDITIONING,
        front_end,
        learner=f"backbones:{name}",
        cost=cost,
        defaults={
            "epochs": 25,
            "patience": 0,
            "batch_size": 32,
            "image_size": 224,
            "blocks": 5,
            "frozen_blocks": 0,
            "tune_convolutions": True,
            "augment": False,
            **defaults,
        },
        cpu_preset={"image_size": 128, **preset},
        published=published,
        departures=(
            _PREPARATION,
            "The paper gives no picture size, batch size or learning rate. The defaults are ours.",
            "The paper used fastai, which by default trains only the new head and batch "
            "normalisation. Our defaults tune the convolutions too.",
            "The new head pools over time only, so that it still knows high from low frequencies.",
            *departures,
        ),
    )


RECIPES = (
    Recipe(
        "pca-dnn",
        "PCA and DNN",
        "Spectral means, reduced to 80 components, into six dense layers.",
        _CONDITIONING,
        front_end=lambda _: SpectralSummary(),
        scaling="min-max, PCA",
        learner="networks:pca_dnn",
        cost=lambda _: Cost(3, 0.2),
        defaults={
            "epochs": 400,
            "patience": 0,
            "batch_size": 64,
            "learning_rate": 1e-3,
            "one_cycle": False,
        },
        cpu_preset={"epochs": 100, "one_cycle": True},
        published={"ravdess": 0.7395, "tess": 0.9999},
        departures=(_PREPARATION, _FEATURES, "The paper gives no batch size or learning rate."),
    ),
    _imagenet(
        "vgg16",
        "VGG-16",
        (130, 150, 200, 200, 70),
        {"learning_rate": 1e-4},
        {"frozen_blocks": 4, "epochs": 8, "learning_rate": 5e-4},
        ("The weights are torchvision's VGG-16 without batch normalisation.",),
        ravdess=0.8194,
        tess=0.9715,
    ),
    _imagenet(
        "resnet18",
        "ResNet18",
        (14, 26, 20, 20, 28),
        {"learning_rate": 1e-3},
        {"frozen_blocks": 3, "epochs": 10},
        ravdess=0.7916,
        tess=0.9626,
    ),
    _baseline(
        "tree", "Decision tree", "scikit-learn's default tree.", 0.3, ravdess=0.3785, tess=0.0321
    ),
    _baseline(
        "forest", "Random forest", "scikit-learn's default forest.", 2, ravdess=0.4688, tess=0.0768
    ),
    _baseline("mlp", "MLP", "scikit-learn's default perceptron.", 2, ravdess=0.3368, tess=0.1554),
    _baseline(
        "dummy", "Dummy", "Always the commonest emotion: the floor for every other model.", 0
    ),
)

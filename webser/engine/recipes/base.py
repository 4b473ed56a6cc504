"""The definition of a model: everything between samples and probabilities."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webser.engine.data.augmentation import augmentation_of
from webser.engine.errors import ExperimentError
from webser.engine.features.base import GraphFrontEnd
from webser.engine.features.pipeline import AnyFrontEnd, Pipeline
from webser.engine.features.scaling import Scaling
from webser.engine.learners.base import FitInput, Fitted, Settings
from webser.engine.recipes.settings import SETTINGS
from webser.engine.sound.conditioning import Conditioning


class Cost(NamedTuple):
    """Milliseconds on two x86 cores, for the estimate that is shown before a launch."""

    features: float
    """Per variant of a clip, unless cached."""
    learning: float
    """Per variant of a clip and epoch."""


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    summary: str
    conditioning: Conditioning
    front_end: Callable[[Settings], AnyFrontEnd]
    learner: str | Callable[[FitInput], Fitted]
    """A function, or `module:function` within `learners`, so that reading recipes loads no TensorFlow."""
    cost: Callable[[Settings], Cost]
    scaling: Scaling = "none"
    by_segment: bool = False
    """Whether a clip is judged by its segments of speech. The papers take each clip whole."""
    linear_head: bool = False
    """Whether it ends in a linear head, which can learn ratings, plain speech and a voice."""
    defaults: Settings = field(default_factory=dict)
    """The paper's values, where there is a paper."""
    cpu_preset: Settings = field(default_factory=dict)
    """Changes that make it quick without a GPU."""
    published: Mapping[str, float] = field(default_factory=dict)
    """Accuracy in the paper, by the layout of the test corpus."""
    departures: tuple[str, ...] = ()

    def resolve(
        self, changes: Settings | None = None, *, cpu_preset: bool = False
    ) -> dict[str, Any]:
        """The full settings, checked."""
        changes = changes or {}
        if unknown := sorted(changes.keys() - self.defaults.keys()):
            offered = ", ".join(self.defaults) or "none"
            raise ExperimentError(f"{self.name} has no setting “{unknown[0]}”. It has: {offered}.")
        merged = {**self.defaults, **(self.cpu_preset if cpu_preset else {}), **changes}
        return {name: SETTINGS[name].parse(value) for name, value in merged.items()}

    def pipeline(self, settings: Settings) -> Pipeline:
        return Pipeline(
            by_segment=self.by_segment,
            conditioning=self.conditioning,
            front_end=self.front_end(settings),
        )

    def require_installed(self, settings: Settings) -> None:
        """Refuse what needs a package that is missing. Pretrained weights are fetched later."""
        if not isinstance(front_end := self.front_end(settings), GraphFrontEnd):
            front_end.prepare()

    def fit(self, given: FitInput) -> Fitted:
        learner = self.learner
        if isinstance(learner, str):
            learner = pkgutil.resolve_name(f"webser.engine.learners.{learner}")
        return learner(given)

    def estimate_seconds(
        self, settings: Settings, *, clips: int, fits: int, plain: int = 0
    ) -> float:
        """A rough upper figure: it assumes no cached features, no early stop and no GPU."""
        cost = self.cost(settings)
        variants = clips * augmentation_of(settings).copies
        start_up = 8 * fits if "epochs" in settings else 2
        learning = 0.85 * fits * settings.get("epochs", 1) * cost.learning
        return float(
            start_up + plain * cost.features / 1000 + variants * (cost.features + learning) / 1000
        )

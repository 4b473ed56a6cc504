"""What a run is asked to do, whatever the clips. Python, the form, the API and the command share it."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import FoldFile
from webser.engine.data.plain_speech import choose_plain
from webser.engine.data.protocols import DEFAULT_FOLDS, Partition, keep_emotions, partition
from webser.engine.data.targets import choose_ratings, emotions_of, keep_rated, ratings_of
from webser.engine.errors import ExperimentError
from webser.engine.recipes import DEFAULT_RECIPE, get_recipe
from webser.engine.records import Text

MAX_SEEDS, MAX_GRID = 20, 64

Value = bool | int | float | str
Seed = Annotated[int, Field(ge=0, lt=2**31)]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Design(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: str = DEFAULT_RECIPE
    protocol: Literal["speakers", "official", "random", "corpus"] = "speakers"
    folds: int = Field(
        default=DEFAULT_FOLDS, ge=0, le=1_000, description="0 leaves one speaker out at a time."
    )
    fold_file: FoldFile | None = None
    emotions: list[Text] = Field(default=[], description="The classes to keep. By default, all.")
    ratings: list[Text] | None = Field(
        default=None, description="The ratings to learn. By default, a Whisper recipe learns all."
    )
    ratings_only: bool = Field(default=False, description="Learn no emotions.")
    settings: dict[str, Value | Annotated[list[Value], Field(min_length=1)]] = Field(
        default={}, description="Among a list of values, the best on validation clips is chosen."
    )
    cpu_preset: bool = False
    seed: Seed | Annotated[list[Seed], Field(min_length=1)] = Field(
        default=0, description="With a list, the run is repeated with each."
    )
    stress: bool = Field(default=False, description="Also score the folds on degraded sound.")
    keep_model: bool = Field(default=True, description="Refit on all clips, for serving.")

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ExperimentError(f"{problem['loc'][0]}: {problem['msg']}.") from error

    @property
    def seeds(self) -> list[int]:
        if len(seeds := list(dict.fromkeys(listed(self.seed)))) > MAX_SEEDS:
            raise ExperimentError(f"A run takes at most {MAX_SEEDS} seeds.")
        return seeds

    def grid(self) -> list[dict[str, Any]]:
        """The full settings, checked, for every combination of the values given."""
        values = {name: listed(value) for name, value in sorted(self.settings.items())}
        if (size := math.prod(map(len, values.values()))) > MAX_GRID:
            raise ExperimentError(
                f"These values make {size:,} combinations. Try at most {MAX_GRID} in one run."
            )
        recipe = get_recipe(self.recipe)
        grid = [
            recipe.resolve(dict(zip(values, chosen, strict=True)), cpu_preset=self.cpu_preset)
            for chosen in product(*values.values())
        ]
        return [settings for at, settings in enumerate(grid) if settings not in grid[:at]]

    def resolved_settings(self) -> dict[str, Any]:
        """Every setting, with a list only where there is a choice to make."""
        grid = self.grid()
        values = {name: list(dict.fromkeys(each[name] for each in grid)) for name in grid[0]}
        return {name: given if len(given) > 1 else given[0] for name, given in values.items()}

    def targets(self, clips: Sequence[Clip]) -> tuple[list[Clip], list[str]]:
        """The clips to learn from, and the ratings to learn."""
        rates = get_recipe(self.recipe).linear_head
        has_only_ratings = len(emotions_of(clips)) < 2 and bool(ratings_of(clips))
        if not rates and (self.ratings or self.ratings_only or has_only_ratings):
            raise ExperimentError("Only the Whisper recipes learn ratings. Choose one of those.")
        if self.ratings_only or has_only_ratings:
            ratings = choose_ratings(clips, self.ratings)
            return keep_rated(clips, ratings, self.emotions), ratings
        kept = keep_emotions(clips, self.emotions)
        return kept, choose_ratings(kept, self.ratings) if rates else []

    def split(self, clips: Sequence[Clip], seed: int) -> Partition:
        if self.folds == 1:
            raise ExperimentError(
                "One fold leaves nothing to train on. Use 2 or more, or 0 for one speaker out."
            )
        if self.fold_file and self.protocol != "speakers":
            raise ExperimentError(
                "A fold file sets the split itself. Leave the protocol at speakers."
            )
        return partition(
            clips, self.protocol, folds=self.folds, fold_file=self.fold_file, seed=seed
        )

    def plain_speech(self, offered: Sequence[Clip], labelled: Sequence[Clip]) -> list[Clip]:
        """The clips of plain speech to learn from beside the labelled ones."""
        if not get_recipe(self.recipe).linear_head:
            raise ExperimentError(
                "Only the Whisper recipes learn from plain speech. Choose one of those."
            )
        return choose_plain(offered, labelled)

    def estimate_seconds(self, *, clips: int, fits: int, plain: int = 0) -> float:
        """`fits` is how many one seed takes with one set of settings."""
        recipe, grid = get_recipe(self.recipe), self.grid()
        repeats = len(self.seeds) * (len(grid) + 1 if len(grid) > 1 else 1)
        seconds = [
            recipe.estimate_seconds(settings, clips=clips, plain=plain, fits=fits * repeats)
            for settings in grid
        ]
        return sum(seconds) / len(seconds)

"""The catalogue of recipes. Forms and commands read it, so a new model is one definition."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from webser.engine.emotions import EKMAN
from webser.engine.errors import ExperimentError
from webser.engine.recipes import emorec2, ours, two_way
from webser.engine.recipes.base import Recipe

__all__ = ["DEFAULT_RECIPE", "FAMILIES", "PAPERS", "RECIPES", "Paper", "Recipe", "get_recipe"]


@dataclass(frozen=True)
class Paper:
    """A paper's experiment: each of its recipes on one random 80/20 split."""

    title: str
    recipes: tuple[Recipe, ...]
    trained_on: tuple[str, ...]
    """The layouts of the corpora that it trains on, one at a time."""
    tested_on: tuple[str, ...] = ()
    """Further corpora that those models are tested on."""
    emotions: tuple[str, ...] = ()
    tess_epochs: Mapping[str, int] = field(default_factory=dict)


PAPERS = {
    "two-way": Paper(
        "Two-way paper",
        two_way.RECIPES,
        ("ravdess", "tess"),
        tess_epochs={"pca-dnn": 25, "vgg16": 5, "resnet18": 5},
    ),
    "emorec2": Paper("EmoRec2 paper", emorec2.RECIPES, ("ravdess",), ("emodb", "savee"), EKMAN),
}
FAMILIES = {"webser's own": ours.RECIPES} | {
    paper.title: paper.recipes for paper in PAPERS.values()
}
RECIPES = {recipe.name: recipe for family in FAMILIES.values() for recipe in family}
DEFAULT_RECIPE = "whisper"


def get_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise ExperimentError(f"There is no recipe “{name}”. Choose one of: {', '.join(RECIPES)}.")
    return RECIPES[name]

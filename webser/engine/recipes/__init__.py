"""The catalogue of recipes. Forms and commands read it, so a new model is one definition."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points

from webser.engine.emotions import EKMAN
from webser.engine.errors import ExperimentError
from webser.engine.recipes import emorec2, ours, two_way
from webser.engine.recipes.base import Recipe

__all__ = [
    "DEFAULT_RECIPE",
    "PAPERS",
    "RECIPES",
    "Paper",
    "Recipe",
    "catalogue",
    "families",
    "get_recipe",
]

log = logging.getLogger(__name__)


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
    probably_uar: bool = False
    """Whether what it calls accuracy looks like UAR, so that both of ours belong beside it."""


PAPERS = {
    "two-way": Paper(
        "Two-way paper",
        two_way.RECIPES,
        ("ravdess", "tess"),
        tess_epochs={"pca-dnn": 25, "vgg16": 5, "resnet18": 5},
    ),
    "emorec2": Paper(
        "EmoRec2 paper", emorec2.RECIPES, ("ravdess",), ("emodb", "savee"), EKMAN, probably_uar=True
    ),
}
_FAMILIES = {"webser's own": ours.RECIPES} | {
    paper.title: paper.recipes for paper in PAPERS.values()
}
RECIPES = {recipe.name: recipe for family in _FAMILIES.values() for recipe in family}
"""Those that ship with webser."""
DEFAULT_RECIPE = "whisper"


@cache
def families() -> dict[str, tuple[Recipe, ...]]:
    """webser's recipes, and those that other packages name as `webser.recipes` entry points."""
    added: dict[str, Recipe] = {}
    for entry in entry_points(group="webser.recipes"):
        try:
            recipe = entry.load()
        except Exception as error:  # Another package's fault must not stop webser.
            log.warning("The recipe %s cannot be loaded: %r", entry.value, error)
            continue
        if isinstance(recipe, Recipe) and recipe.name not in RECIPES | added:
            added[recipe.name] = recipe
        else:
            log.warning("%s is passed over: it must be a Recipe with a new name.", entry.value)
    return _FAMILIES | ({"Other packages": tuple(added.values())} if added else {})


def catalogue() -> dict[str, Recipe]:
    return {recipe.name: recipe for family in families().values() for recipe in family}


def get_recipe(name: str) -> Recipe:
    recipes = catalogue()
    if name not in recipes:
        raise ExperimentError(f"There is no recipe “{name}”. Choose one of: {', '.join(recipes)}.")
    return recipes[name]

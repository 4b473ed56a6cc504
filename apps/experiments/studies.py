"""Sets of runs that fill a table: a paper's experiment, and every corpus against every other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from apps.corpora.models import Corpus
from apps.experiments.models import Result, Run, corpus_states, staleness
from apps.experiments.services import start_run
from apps.experiments.spec import RunSpec
from apps.jobs.models import State
from apps.teams.models import Team
from webser.engine.errors import ExperimentError, ModelError
from webser.engine.recipes import PAPERS, Paper, Recipe

GRID = "grid"


@dataclass
class Cell:
    result: Result | None = None
    stale: str = ""
    quick: bool = False
    """Whether the result is from a CPU preset."""
    unfinished: Run | None = None
    """A newer run that is waiting or going, or that has failed or was cancelled."""


def cells(team: Team, fills: str) -> Mapping[tuple[str, int, int], Cell]:
    """By the recipe, and the ids of the training and the test corpus. Only the table's own runs count."""
    states = corpus_states(team.pk)
    own = team.result_set.filter(run__fills=fills, from_run=True, stress="", rating="")
    results = {(r.run_id, r.tested[0]["id"]): r for r in own.defer("scores")}
    found: dict[tuple[str, int, int], Cell] = defaultdict(Cell)
    for run in team.run_set.filter(fills=fills).select_related("job").defer("curves").reverse():
        trained = run.corpus_ids["corpora"][0]
        for tested in (trained, *run.corpus_ids["test_corpora"]):
            if result := results.get((run.pk, tested)):
                stale = staleness(result.tested, states)
                found[run.recipe, trained, tested] = Cell(result, stale, run.spec["cpu_preset"])
            elif run.job and run.job.state != State.DONE:
                found[run.recipe, trained, tested].unfinished = run
    return found


def paper_corpora(team: Team, key: str, query: Mapping[str, Any]) -> dict[str, Corpus]:
    """By layout: the one whose id the query gives, or else the one last used, or else the oldest."""
    paper, last = PAPERS[key], team.run_set.filter(fills=key).values_list("corpus_ids", flat=True)
    used = [pk for ids in last for pk in ids["corpora"] + ids["test_corpora"]]
    corpora = team.corpus_set.filter(layout__in=paper.trained_on + paper.tested_on).order_by("pk")

    def rank(corpus: Corpus) -> tuple[bool, int]:
        place = used.index(corpus.pk) if corpus.pk in used else len(used)
        return query.get(corpus.layout) != str(corpus.pk), place

    return {
        layout: min((corpus for corpus in corpora if corpus.layout == layout), key=rank)
        for layout in {corpus.layout for corpus in corpora}
    }


def _paper_spec(
    paper: Paper, recipe: Recipe, corpora: Mapping[str, Corpus], layout: str, cpu_preset: bool
) -> RunSpec:
    settings: dict[str, Any] = {"patience": 0} if "patience" in recipe.defaults else {}
    if layout == "tess" and recipe.name in paper.tess_epochs:
        settings["epochs"] = paper.tess_epochs[recipe.name]
    return RunSpec(
        recipe=recipe.name,
        corpora=[corpora[layout].name],
        protocol="random",
        test_corpora=[corpora[other].name for other in paper.tested_on if other in corpora],
        emotions=list(paper.emotions),
        settings=settings,
        cpu_preset=cpu_preset and bool(recipe.cpu_preset),
    )


@transaction.atomic
def start_paper(
    team: Team, key: str, corpora: Mapping[str, Corpus], *, cpu_preset: bool
) -> tuple[list[Run], list[str]]:
    """Queue a paper's models under its own protocol. Also gives why any were left out."""
    paper, runs, reasons = PAPERS[key], [], defaultdict(list)
    if corpora.keys().isdisjoint(paper.trained_on):
        raise ExperimentError(f"The {paper.title} trains on RAVDESS. Import that corpus first.")
    for recipe in paper.recipes:
        try:
            for layout in filter(corpora.__contains__, paper.trained_on):
                spec = _paper_spec(paper, recipe, corpora, layout, cpu_preset)
                runs.append(start_run(team, spec, fills=key))
        except ModelError as error:
            reasons[str(error)].append(recipe.name)
    return runs, [f"Left out: {', '.join(names)}. {why}" for why, names in reasons.items()]


def _emotions(corpus: Corpus) -> set[str]:
    return set(dict(corpus.summary["emotions"]))


def grid_corpora(team: Team) -> list[Corpus]:
    """Those that a model can learn from, which plain speech is not."""
    return [corpus for corpus in team.corpus_set.all() if len(_emotions(corpus)) > 1]


@transaction.atomic
def start_grid(team: Team, recipe: str, corpora: Sequence[Corpus]) -> list[Run]:
    """Train on each corpus in turn, and test on its unseen speakers and on all the others."""
    if len(corpora) < 2:
        raise ExperimentError("This needs at least two corpora with several emotions each.")
    specs = [
        RunSpec(
            recipe=recipe,
            corpora=[own.name],
            test_corpora=[c.name for c in corpora if c != own and _emotions(c) & _emotions(own)],
            ratings=[],
            cpu_preset=True,
        )
        for own in corpora
    ]
    return [start_run(team, spec, fills=GRID) for spec in specs]

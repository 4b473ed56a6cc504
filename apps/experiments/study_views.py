"""Sets of runs that are queued in one click: a paper's experiment, and every corpus against every other."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from apps.experiments import services
from apps.experiments.models import Run
from apps.teams.access import TeamRequest, member_post, team_view, viewer_get
from apps.teams.models import Role
from webser.engine.corpora.public import READERS
from webser.engine.recipes import DEFAULT_RECIPE, PAPERS, RECIPES

_TITLES = {layout.key: layout.title for layout in READERS}


def _queued(request: TeamRequest, runs: list[Run]) -> HttpResponse:
    messages.success(request, f"{len(runs)} runs are queued. The table fills as they finish.")
    return redirect("runs", request.team.pk)


@viewer_get
def papers(request: TeamRequest) -> HttpResponse:
    results = request.team.result_set.filter(run__paper__in=PAPERS, stress="")
    latest = {
        (r["recipe"], r["layout"]): r
        for r in results.values("pk", "recipe", "layout", "accuracy", "clips")
    }
    tables: list[dict[str, Any]] = []
    for key, paper in PAPERS.items():
        layouts = (*paper.trained_on, *paper.tested_on)
        tables.append(
            {
                "key": key,
                "title": paper.title,
                "columns": [(_TITLES[name], name in paper.trained_on) for name in layouts],
                "rows": [
                    (
                        recipe,
                        [
                            (recipe.published.get(name), latest.get((recipe.name, name)))
                            for name in layouts
                        ],
                    )
                    for recipe in paper.recipes
                ],
            }
        )
    return render(request, "experiments/papers.html", {"tables": tables})


@member_post
def run_paper(request: TeamRequest, key: str) -> HttpResponse:
    if key not in PAPERS:
        raise Http404
    return _queued(
        request, services.start_paper(request.team, key, cpu_preset="cpu" in request.POST)
    )


@team_view(get=Role.VIEWER, post=Role.MEMBER)
def grid(request: TeamRequest) -> HttpResponse:
    recipe = request.GET.get("recipe", DEFAULT_RECIPE)
    if request.method == "POST":
        return _queued(request, services.start_grid(request.team, recipe))
    names = list(request.team.corpus_set.values_list("name", flat=True))
    results = request.team.result_set.filter(
        recipe=recipe, stress="", protocol__in=("speakers", "corpus")
    )
    latest = {
        (r["trained_on"], r["tested_on"]): r
        for r in results.values("trained_on", "tested_on", "uar", "clips")
    }
    cells = [[latest.get((trained, tested)) for tested in names] for trained in names]
    context = {
        "recipe": recipe,
        "recipes": RECIPES,
        "grid": {"names": names, "cells": cells},
        "filled": any(map(any, cells)),
    }
    return render(request, "experiments/grid.html", context)

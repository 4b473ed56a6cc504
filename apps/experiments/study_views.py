"""The papers' tables, and the grid of every corpus against every other."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.experiments import studies
from apps.experiments.models import Run
from apps.teams.access import TeamRequest, member_post, team_view, viewer_get
from apps.teams.models import Role
from apps.ui.forms import numbers
from webser.engine.corpora.public import READERS
from webser.engine.recipes import DEFAULT_RECIPE, PAPERS, Recipe, catalogue

_TITLES = {layout.key: layout.title for layout in READERS}


def _queued(request: TeamRequest, runs: Sequence[Run], page: str) -> HttpResponse:
    messages.success(request, f"{len(runs)} runs are queued. The table fills as they finish.")
    return redirect(reverse(page, args=[request.team.pk], query=request.GET))


def _paper_table(request: TeamRequest, key: str) -> dict[str, Any]:
    paper, cells = PAPERS[key], studies.cells(request.team, key)
    chosen = studies.paper_corpora(request.team, key, request.GET)
    layouts, offered = paper.trained_on + paper.tested_on, list(request.team.corpus_set.all())

    def cell(recipe: Recipe, layout: str) -> tuple[str, studies.Cell | None, str]:
        """The published score, ours, and the protocol that the paper used."""
        is_own, published = layout in paper.trained_on, recipe.published.get(layout)
        trained, tested = chosen.get(layout if is_own else paper.trained_on[0]), chosen.get(layout)
        ours = cells.get((recipe.name, trained.pk, tested.pk)) if trained and tested else None
        return f"{100 * published:.2f}" if published else "", ours, "random" if is_own else "corpus"

    return {
        "key": key,
        "paper": paper,
        "ready": not chosen.keys().isdisjoint(paper.trained_on),
        "columns": [
            {
                "layout": layout,
                "title": _TITLES[layout],
                "trained": layout in paper.trained_on,
                "corpus": chosen.get(layout),
                "offered": [corpus for corpus in offered if corpus.layout == layout],
            }
            for layout in layouts
        ],
        "has_choice": sum(corpus.layout in layouts for corpus in offered) > len(chosen),
        "rows": [(recipe, [cell(recipe, name) for name in layouts]) for recipe in paper.recipes],
    }


@viewer_get
def papers(request: TeamRequest) -> HttpResponse:
    tables = [_paper_table(request, key) for key in PAPERS]
    return render(request, "experiments/papers.html", {"tables": tables})


@member_post
def run_paper(request: TeamRequest, key: str) -> HttpResponse:
    if key not in PAPERS:
        raise Http404
    corpora = studies.paper_corpora(request.team, key, request.POST)
    runs, left_out = studies.start_paper(
        request.team, key, corpora, cpu_preset="cpu" in request.POST
    )
    for reason in left_out:
        messages.warning(request, reason)
    return _queued(request, runs, "papers")


@team_view(get=Role.VIEWER, post=Role.MEMBER)
def grid(request: TeamRequest) -> HttpResponse:
    recipe, offered = request.GET.get("recipe", DEFAULT_RECIPE), studies.grid_corpora(request.team)
    ticked = numbers(request.GET.getlist("corpus"))
    corpora = [corpus for corpus in offered if corpus.pk in ticked or not ticked]
    if request.method == "POST":
        return _queued(request, studies.start_grid(request.team, recipe, corpora), "grid")
    found = studies.cells(request.team, studies.GRID)
    cells = [[found.get((recipe, a.pk, b.pk)) for b in corpora] for a in corpora]
    scores = [[cell.result if cell else None for cell in row] for row in cells]
    unseen = [
        [{"uar": r.uar, "clips": r.clips} if r and r.protocol != "seen" else None for r in row]
        for row in scores
    ]
    picture = {"names": [corpus.name for corpus in corpora], "cells": unseen}
    context = {
        "recipe": recipe,
        "recipes": catalogue(),
        "offered": offered,
        "corpora": corpora,
        "rows": list(zip(corpora, cells, strict=True)) if any(map(any, cells)) else [],
        "grid": picture if any(map(any, unseen)) else None,
    }
    return render(request, "experiments/grid.html", context)

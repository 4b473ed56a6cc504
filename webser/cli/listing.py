"""`webser list`: what a team has, in the API's own shapes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from webser.cli.common import json_option, open_team, show, team_option

if TYPE_CHECKING:
    from apps.teams.models import Team

_COLUMNS = {
    "corpora": ("id", "name", "clips", "speakers", "emotions", "licence"),
    "models": ("id", "name", "recipe", "is_default", "labels", "trained_on"),
    "runs": ("id", "name", "recipe", "trained_on", "job", "created"),
    "results": ("id", "model", "tested_on", "protocol", "stress", "clips", "uar", "accuracy"),
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(_COLUMNS)))
@team_option
@json_option
def list_rows(kind: str, team_name: str | None, as_json: bool) -> None:
    """List the team's corpora, models, runs or results."""
    documents = _documents(open_team(team_name), kind)
    rows = [[_cell(name, each[name]) for name in _COLUMNS[kind]] for each in documents]
    show(documents, _aligned([_COLUMNS[kind], *rows]) if rows else f"No {kind} yet.", as_json)


def _documents(team: Team, kind: str) -> list[dict[str, Any]]:
    from apps.api.routers import corpora, registry, runs
    from apps.registry.services import default_model

    if kind == "models":
        default_model(team)
    listings: dict[str, tuple[Any, Any]] = {
        "corpora": (corpora.CorpusOut, team.corpus_set.all()),
        "models": (registry.ModelOut, team.model_set.all()),
        "runs": (runs.RunOut, team.run_set.select_related("job").prefetch_related("result_set")),
        "results": (runs.ResultOut, team.result_set.order_by("-pk")),
    }
    shape, rows = listings[kind]
    return [shape.from_orm(row).model_dump(mode="json") for row in rows.iterator(500)]


def _cell(column: str, value: Any) -> str:
    match column, value:
        case _, None | False:
            return ""
        case _, True:
            return "yes"
        case "job", _:
            return str(value["state"])
        case "created", _:
            return f"{value[:10]} {value[11:16]} UTC"
        case _, float():
            return f"{value:.1%}"
        case _, list() | dict():
            return ", ".join(value)
    return str(value)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)

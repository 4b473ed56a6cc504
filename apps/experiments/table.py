"""The accuracy table: models against test sets. Only scores in one column are ever ranked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from apps.experiments.models import Result
from webser.engine.experiments.evaluation import PROTOCOLS

METRICS = {"uar": "UAR", "accuracy": "Accuracy", "macro_f1": "Macro-F1"}
_FIELDS = (
    "pk",
    "run_id",
    "model_id",
    "name",
    "recipe",
    "trained_on",
    "tested_on",
    "protocol",
    "classes",
    "clips",
)


class Column(NamedTuple):
    protocol: str
    tested_on: str
    classes: int

    @property
    def key(self) -> str:
        return f"{self.protocol}/{self.classes}/{self.tested_on}"

    @property
    def protocol_title(self) -> str:
        return PROTOCOLS[self.protocol]

    @property
    def title(self) -> str:
        return f"{self.tested_on}, {self.classes} classes ({self.protocol_title.lower()})"


@dataclass
class Row:
    name: str
    recipe: str
    trained_on: str
    run_id: int | None
    model_id: int | None
    by_column: dict[Column, dict[str, Any]] = field(default_factory=dict)
    cells: list[dict[str, Any] | None] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    metric: str
    columns: list[Column]
    rows: list[Row]

    @property
    def metric_title(self) -> str:
        return METRICS[self.metric]


def _rows(results: Iterable[dict[str, Any]]) -> list[Row]:
    """Newest first. A later test of one model on one set replaces an earlier one."""
    rows: dict[tuple[Any, ...], Row] = {}
    for result in results:
        key = (result["run_id"],) if result["run_id"] else (result["model_id"], result["name"])
        if key not in rows:
            rows[key] = Row(
                *(result[name] for name in ("name", "recipe", "trained_on", "run_id", "model_id"))
            )
        rows[key].by_column[Column(result["protocol"], result["tested_on"], result["classes"])] = (
            result
        )
    return list(rows.values())[::-1]


def build(results: QuerySet[Result], query: Mapping[str, Any]) -> Table:
    """`query` may hold `q`, `recipe`, `corpus`, `protocol`, `metric` and `sort`, as in the page's address."""
    metric = query["metric"] if query.get("metric") in METRICS else "uar"
    filters = {"recipe": "recipe", "corpus": "tested_on", "protocol": "protocol"}
    results = results.filter(
        stress="", **{name: query[key] for key, name in filters.items() if query.get(key)}
    )
    if text := query.get("q"):
        results = results.filter(Q(name__icontains=text) | Q(trained_on__icontains=text))
    rows = _rows(results.values(*_FIELDS, metric))
    columns = sorted(
        {column for row in rows for column in row.by_column},
        key=lambda column: (
            list(PROTOCOLS).index(column.protocol),
            column.tested_on,
            -column.classes,
        ),
    )
    for column in columns:
        cells = [row.by_column[column] for row in rows if column in row.by_column]
        best = max(cell[metric] for cell in cells)
        for cell in cells:
            cell["score"] = cell[metric]
            cell["best"] = cell[metric] == best and len(cells) > 1 and column.protocol != "seen"
    for row in rows:
        row.cells = [row.by_column.get(column) for column in columns]
    sort = query.get("sort")
    if sort in ("name", "recipe", "trained_on"):
        rows.sort(key=lambda row: getattr(row, sort).casefold())
    elif by := next((column for column in columns if column.key == sort), None):
        rows.sort(key=lambda row: -row.by_column.get(by, {}).get("score", -1))
    return Table(metric, columns, rows)

"""The table of models against tests. Only scores in one column are ever ranked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from apps.experiments.models import (
    METRICS,
    RATING_METRICS,
    Result,
    corpus_states,
    score_text,
    spread,
    staleness,
)
from webser.engine.experiments.evaluation import PROTOCOLS

_FIELDS = ("pk", "team_id", "run_id", "model_id", "model_number", "name", "recipe", "trained_on",
           "tested_on", "tested", "test_key", "protocol", "labels", "rating", "seed", "clips")  # fmt: skip
_NAMED_CLASSES = 3


@dataclass
class Cell:
    """A score, or the mean of a run's seeds. `pk` is the first one's."""

    pk: int
    name: str
    clips: int
    score: float
    sd: float
    seeds: int
    is_rating: bool
    best: bool = False

    @property
    def text(self) -> str:
        values = [self.score, self.sd] if self.seeds > 1 else [self.score]
        return " ± ".join(score_text(value, is_rating=self.is_rating) for value in values)


@dataclass
class Column:
    key: str
    protocol: str
    tested_on: str
    labels: list[str]
    rating: str
    stale: str
    lowest_wins: bool
    subject: str = ""
    """What was tested, in as few words as tell it from its neighbours."""
    cells: list[Cell] = field(default_factory=list)

    @property
    def protocol_title(self) -> str:
        return PROTOCOLS[self.protocol]

    def merit(self, cell: Cell) -> float:
        return -cell.score if self.lowest_wins else cell.score

    @property
    def best(self) -> Cell:
        return max(self.cells, key=self.merit)


@dataclass
class Row:
    name: str
    recipe: str
    trained_on: str
    run_id: int | None
    model_id: int | None
    model_deleted: bool
    by_column: dict[str, Cell]
    cells: list[Cell | None] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    metric: str
    rating_metric: str
    columns: list[Column]
    rows: list[Row]

    @property
    def legend(self) -> str:
        measures = []
        if not all(column.rating for column in self.columns):
            measures.append(f"{METRICS[self.metric]} in percent")
        if any(column.rating for column in self.columns):
            measures.append(f"{RATING_METRICS[self.rating_metric]} for ratings")
        legend = f"{'; '.join(measures) or 'Scores'}, with the number of test clips."
        if any(cell.seeds > 1 for column in self.columns for cell in column.cells):
            return f"{legend} Over several seeds: the mean and the standard deviation."
        return legend


def _cell(results: Sequence[Mapping[str, Any]], metric: str) -> Cell:
    """A later test of a model replaces an earlier one, but not the mean of several seeds."""
    counted = [each for each in results if each["seed"] is not None] or results[-1:]
    first, over = counted[0], spread([each[metric] for each in counted])
    return Cell(
        first["pk"],
        first["name"],
        first["clips"],
        score=over["mean"],
        sd=over["sd"],
        seeds=len(counted),
        is_rating=bool(first["rating"]),
    )


def _rows(results: Iterable[Mapping[str, Any]], metric: str, rating_metric: str) -> list[Row]:
    """Newest first."""
    grouped: dict[Any, dict[str, list[Mapping[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        subject = result["model_number"] or (result["run_id"], result["name"])
        grouped[subject][result["test_key"]].append(result)
    rows = []
    for tests in reversed(grouped.values()):
        first = next(iter(tests.values()))[0]
        rows.append(
            Row(
                **{
                    key: first[key]
                    for key in ("name", "recipe", "trained_on", "run_id", "model_id")
                },
                model_deleted=first["model_number"] is not None and not first["model_id"],
                by_column={
                    key: _cell(each, rating_metric if each[0]["rating"] else metric)
                    for key, each in tests.items()
                },
            )
        )
    return rows


def _columns(results: Sequence[Mapping[str, Any]], rating_metric: str) -> list[Column]:
    states = corpus_states(results[0]["team_id"]) if results else {}
    columns = [
        Column(
            key,
            **{name: each[name] for name in ("protocol", "tested_on", "labels", "rating")},
            stale=staleness(each["tested"], states),
            lowest_wins=bool(each["rating"]) and rating_metric == "mean_error",
        )
        for key, each in {each["test_key"]: each for each in results}.items()
    ]
    class_sets = {(column.tested_on, tuple(column.labels)) for column in columns}
    alike = Counter((tested_on, len(labels)) for tested_on, labels in class_sets)
    for column in columns:
        count = len(column.labels)
        is_clear = count > _NAMED_CLASSES and alike[column.tested_on, count] == 1
        column.subject = column.rating or (
            f"{count} classes" if is_clear else ", ".join(column.labels)
        )
    order = list(PROTOCOLS)
    return sorted(
        columns,
        key=lambda c: (order.index(c.protocol), c.stale, c.tested_on, -len(c.labels), c.subject),
    )


def _filtered(results: QuerySet[Result], query: Mapping[str, Any]) -> QuerySet[Result]:
    filters = {"recipe": "recipe", "corpus": "tested_on", "protocol": "protocol"}
    results = results.filter(
        stress="", **{name: query[key] for key, name in filters.items() if query.get(key)}
    )
    if text := query.get("q"):
        results = results.filter(Q(name__icontains=text) | Q(trained_on__icontains=text))
    return results


def build(results: QuerySet[Result], query: Mapping[str, Any]) -> Table:
    """`query` may hold `q`, `recipe`, `corpus`, `protocol`, `metric`, `rating_metric` and `sort`."""
    metric = query["metric"] if query.get("metric") in METRICS else "uar"
    of_ratings = query["rating_metric"] if query.get("rating_metric") in RATING_METRICS else "ccc"
    found = list(_filtered(results, query).values(*_FIELDS, metric, of_ratings))
    rows, columns = _rows(found, metric, of_ratings), _columns(found, of_ratings)
    for column in columns:
        column.cells = [row.by_column[column.key] for row in rows if column.key in row.by_column]
        if len(column.cells) > 1 and column.protocol != "seen":
            best = column.best.score
            for cell in column.cells:
                cell.best = cell.score == best
    for row in rows:
        row.cells = [row.by_column.get(column.key) for column in columns]
    sort = query.get("sort")
    if sort in ("name", "recipe", "trained_on"):
        rows.sort(key=lambda row: getattr(row, sort).casefold())
    elif by := next((column for column in columns if column.key == sort), None):
        rows.sort(
            key=lambda row: -by.merit(c) if (c := row.by_column.get(by.key)) else float("inf")
        )
    return Table(metric, of_ratings, columns, rows)

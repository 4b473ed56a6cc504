"""Tables, predictions and folds as files. Users' text stays text in all of them."""

import csv
import io
from collections.abc import Collection, Sequence
from typing import Any

from apps.experiments.documents import prediction_rows
from apps.experiments.models import Result
from apps.experiments.table import Cell, Table
from webser.engine.data.protocols import Partition
from webser.engine.sheets import to_csv

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
    }
)


def table_csv(table: Table) -> str:
    header = ["model", "recipe", "trained on", "tested on", "protocol", "classes", "clips"]
    more = ["rating", table.rating_metric, "sd", "seeds", "emotions", "note"]
    rows = [
        [
            row.name,
            row.recipe,
            row.trained_on,
            column.tested_on,
            column.protocol_title,
            len(column.labels) or "",
            cell.clips,
            *(("", column.rating, cell.score) if column.rating else (cell.score, "", "")),
            cell.sd if cell.seeds > 1 else "",
            cell.seeds,
            ", ".join(column.labels),
            column.stale,
        ]
        for row in table.rows
        for column, cell in zip(table.columns, row.cells, strict=True)
        if cell
    ]
    return to_csv([[*header, table.metric, *more], *rows])


def table_latex(table: Table) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    def score(cell: Cell | None) -> str:
        return f"{cell.text} ({cell.clips})" if cell else "--"

    titles = [
        f"{c.tested_on} ({'; '.join(filter(None, [c.subject, c.stale]))})" for c in table.columns
    ]
    return "\n".join(
        [
            f"% {table.legend} Needs the booktabs package.",
            rf"\begin{{tabular}}{{ll{'r' * len(table.columns)}}}",
            r"\toprule",
            line("", "", *(column.protocol_title for column in table.columns)),
            line("Model", "Trained on", *titles),
            r"\midrule",
            *(line(row.name, row.trained_on, *map(score, row.cells)) for row in table.rows),
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )


def predictions_csv(results: Sequence[Result]) -> str:
    """A row for each clip of each test, with its emotion and its ratings side by side."""
    tests = [
        {"tested on": r.tested_on, "stress": r.stress, "seed": r.seed, "from folds": r.held_out}
        for r in results
    ]
    varying = [name for name in tests[0] if len({test[name] for test in tests}) > 1]
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for result, test in zip(results, tests, strict=True):
        for row in prediction_rows(result, result.prediction_set.order_by("origin", "name")):
            key = (*test.values(), row.pop("clip"), row["file"])
            row |= {f"p({label})": p for label, p in row.pop("probabilities", {}).items()}
            if result.rating:
                row[f"rated({result.rating})"] = row.pop("rated")
                row[f"estimate({result.rating})"] = row.pop("estimate")
            rows.setdefault(key, {name: test[name] for name in varying}).update(row)
    header = list(dict.fromkeys(name for row in rows.values() for name in row)) or ["file"]
    return to_csv([header, *([row.get(name, "") for name in header] for row in rows.values())])


def fewer_folds_csv(text: str, files: Collection[str]) -> str:
    """What `folds_csv` gave, with only the rows of these files."""
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    return to_csv([header, *(r for r in rows if r[1] in files or r[1].removeprefix("'") in files)])


def folds_csv(partition: Partition) -> str:
    """A fold file that repeats this split."""
    pairs = zip(partition.clips, partition.fold_names, strict=True)
    rows = sorted((clip.origin, clip.name, clip.speaker_name, fold) for clip, fold in pairs)
    return to_csv([("corpus", "file", "speaker", "fold"), *rows])

"""Tables, predictions and folds as files. Users' text stays text in all of them."""

from apps.experiments.models import Result
from apps.experiments.table import Table
from webser.engine.data.fold_file import TRAIN_ONLY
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
    }
)


def table_csv(table: Table) -> str:
    header = [
        "model",
        "recipe",
        "trained on",
        "tested on",
        "protocol",
        "classes",
        "clips",
        table.metric,
    ]
    rows = [
        [
            row.name,
            row.recipe,
            row.trained_on,
            c.tested_on,
            c.protocol_title,
            c.classes,
            cell["clips"],
            cell["score"],
        ]
        for row in table.rows
        for c, cell in zip(table.columns, row.cells, strict=True)
        if cell
    ]
    return to_csv([header, *rows])


def table_latex(table: Table) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    def score(cell: dict[str, float] | None) -> str:
        return f"{100 * cell['score']:.1f} ({cell['clips']})" if cell else "--"

    return "\n".join(
        [
            f"% {table.metric_title} in percent, with the number of test clips. Needs the booktabs package.",
            rf"\begin{{tabular}}{{ll{'r' * len(table.columns)}}}",
            r"\toprule",
            line("", "", *(column.protocol_title for column in table.columns)),
            line(
                "Model",
                "Trained on",
                *(f"{c.tested_on} ({c.classes} classes)" for c in table.columns),
            ),
            r"\midrule",
            *(line(row.name, row.trained_on, *map(score, row.cells)) for row in table.rows),
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )


def predictions_csv(result: Result) -> str:
    fields = ("origin", "name", "speaker", "fold", "truth", "predicted", "probabilities")
    rows = result.prediction_set.order_by("origin", "name").values_list(*fields)
    header = [
        "corpus",
        "file",
        *fields[2:-1],
        *(f"p({label})" for label in result.scores["labels"]),
    ]
    return to_csv([header, *([*row[:-1], *row[-1]] for row in rows)])


def folds_csv(partition: Partition) -> str:
    """A fold file that repeats this split."""
    pairs = zip(partition.clips, partition.fold_of, strict=True)
    rows = sorted(
        (clip.origin, clip.name, clip.speaker_name, str(fold or TRAIN_ONLY)) for clip, fold in pairs
    )
    return to_csv([("corpus", "file", "speaker", "fold"), *rows])

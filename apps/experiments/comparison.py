"""What differs between runs, and whether the difference in their scores means anything."""

from collections.abc import Sequence
from typing import Any

from apps.experiments.models import Result, Run
from webser.engine.experiments.metrics import paired_difference


def described(run: Run) -> dict[str, str]:
    """A run's settings as text, by name."""
    spec = run.spec
    split = {
        "speakers": f"{spec['folds']} speaker folds" if spec["folds"] else "one speaker out",
        "random": "random 80/20",
        "corpus": "other corpora",
    }
    return {
        "recipe": run.recipe,
        "trained on": run.trained_on,
        "split": "fold file" if spec["fold_file"] else split[spec["protocol"]],
        "emotions": ", ".join(spec["emotions"]) or "all",
        "seed": str(spec["seed"]),
    } | {name.replace("_", " "): str(value) for name, value in sorted(spec["settings"].items())}


def differing_settings(runs: Sequence[Run]) -> list[tuple[str, list[str]]]:
    described_runs = [described(run) for run in runs]
    names = dict.fromkeys(name for settings in described_runs for name in settings)
    rows = [(name, [settings.get(name, "") for settings in described_runs]) for name in names]
    return [(name, values) for name, values in rows if len(set(values)) > 1]


def recall_changes(results: Sequence[Result]) -> list[tuple[str, list[dict[str, float | None]]]]:
    """Per class, each result's recall and how far that is from the first result's."""
    recalls = [
        {row["name"]: row["recall"] for row in result.scores["classes"]} for result in results
    ]
    first = recalls[0]
    return [
        (
            name,
            [
                {
                    "recall": own.get(name),
                    "change": own[name] - first[name] if name in own and name in first else None,
                }
                for own in recalls
            ],
        )
        for name in dict.fromkeys(name for own in recalls for name in own)
    ]


def paired_test(first: Result, second: Result) -> dict[str, Any] | None:
    """On the clips that both were tested on. `None` if there is no fair comparison to make."""
    if first.protocol != second.protocol or first.scores["labels"] != second.scores["labels"]:
        return None
    theirs, ours = (
        {
            row[:-1]: row[-1]
            for row in result.prediction_set.values_list(
                "digest", "truth", "origin", "speaker", "name", "predicted"
            )
        }
        for result in (first, second)
    )
    shared = sorted(theirs.keys() & ours.keys())
    if not shared:
        return None
    speakers = [f"{origin}/{speaker}" if speaker else "" for _, _, origin, speaker, _ in shared]
    return paired_difference(
        [key[1] for key in shared], [theirs[k] for k in shared], [ours[k] for k in shared], speakers
    )

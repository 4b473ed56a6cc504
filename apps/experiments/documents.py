"""Results and predictions as JSON, the same for the API and the commands."""

from collections.abc import Iterable, Iterator
from typing import Any

from apps.experiments.models import Prediction, Result


def result_document(result: Result) -> dict[str, Any]:
    run = result.run if result.from_run else None
    return {
        "id": result.pk,
        "model": result.name,
        "recipe": result.recipe,
        "trained_on": result.trained_on,
        "tested_on": result.tested_on,
        "protocol": result.protocol,
        "test_key": result.test_key,
        "split": run.split if run and result.held_out else "",
        "stress": result.stress,
        "rating": result.rating,
        "seed": result.seed,
        "over_seeds": result.over_seeds,
        "choices": run.choices if run else [],
        "notes": result.warnings,
        "changes": result.changes,
        "left_out": result.left_out,
        **result.scores,
    }


def prediction_rows(result: Result, predictions: Iterable[Prediction]) -> Iterator[dict[str, Any]]:
    for each in predictions:
        row = {
            "clip": each.clip_id,
            "corpus": each.origin,
            "file": each.name,
            "speaker": each.speaker,
            "fold": each.fold,
        }
        if result.rating:
            yield row | {"rated": each.rated, "estimate": each.estimate}
        else:
            probabilities = dict(zip(result.scores["labels"], each.probabilities, strict=True))
            yield row | {
                "truth": each.truth,
                "predicted": each.predicted,
                "probabilities": probabilities,
            }

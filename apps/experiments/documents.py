"""A result as JSON, the same for the API and the commands."""

from typing import Any

from apps.experiments.models import Result


def result_document(result: Result) -> dict[str, Any]:
    return {
        "id": result.pk,
        "model": result.name,
        "recipe": result.recipe,
        "trained_on": result.trained_on,
        "tested_on": result.tested_on,
        "protocol": result.protocol,
        "stress": result.stress,
        "notes": result.warnings,
        "left_out": result.left_out,
        **result.scores,
    }

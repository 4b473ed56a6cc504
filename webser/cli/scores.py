"""Printing what a training or a test found."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.experiments.documents import result_document
from apps.experiments.exports import predictions_csv
from apps.experiments.models import Result
from apps.jobs.models import Job
from webser.cli.common import show


def _figures(result: Result) -> str:
    if result.rating:
        low, high = result.scores["ccc_interval"]
        return (
            f"CCC {result.ccc:.3f} (95% interval {low:.3f} to {high:.3f}), "
            f"correlation {result.correlation:.3f}, mean error {result.mean_error:.3g}"
        )
    low, high = result.scores["uar_interval"]
    return (
        f"UAR {result.uar:.1%} (95% interval {low:.1%} to {high:.1%}), "
        f"accuracy {result.accuracy:.1%}"
    )


def _lines(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        kinds = [result.get_protocol_display().lower(), result.get_stress_display()]
        kind = ", ".join(filter(None, kinds))
        yield f"{result} ({kind}; {result.clips:,} clips): {_figures(result)}"
        if result.stress:
            continue
        if len(result.scores["folds"]) > 1:
            yield f"  {result.by_fold}"
        if not result.is_repeat:
            yield from (f"  {warning}" for warning in result.warnings)
            for name, count in result.left_out.items():
                yield f"  Left out, as the model lacks it: {name} ({count:,} clips)"
    for result in results:
        if result.seeds and not result.is_repeat:
            what = ", ".join(filter(None, [result.tested_on, result.rating, result.stress]))
            yield f"Mean ± SD of {len(result.seeds)} seeds on {what}: {result.seed_summary}"


def show_results(job: Job, predictions: Path | None, as_json: bool) -> None:
    results = list(Result.objects.filter(pk__in=job.result["results"]))
    run = results[0].run if results[0].from_run else None
    warnings = run.warnings if run else []
    lines = [f"Split: {run.split}"] if run else []
    lines += [
        f"{each['settings']}: {each['validation']:.3f} on validation; times chosen: {each['chosen']}"
        for each in (run.choices if run else [])
    ]
    first, *others = map(result_document, results)
    show(
        first | {"notes": first["notes"] + warnings, "others": others},
        "\n".join([*_lines(results), *lines, *warnings]),
        as_json,
    )
    if predictions:
        predictions.write_bytes(predictions_csv(results).encode())

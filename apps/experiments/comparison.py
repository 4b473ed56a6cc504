"""What differs between runs, and whether the difference in their scores means anything."""

from collections.abc import Sequence
from typing import Any

from apps.experiments.models import Result, Run
from webser.engine.data.speakers import Speaker, captions
from webser.engine.experiments import agreement, metrics
from webser.engine.experiments.design import listed


def _text(value: Any) -> str:
    return ", ".join(map(str, listed(value)))


def described(run: Run) -> dict[str, str]:
    """A run's settings as text, by name."""
    spec = run.spec
    facts = {
        "recipe": run.recipe,
        "trained on": run.trained_on,
        "plain speech": _text(spec.get("plain_corpora", [])),
        "split": run.split,
        "emotions": "none" if spec.get("ratings_only") else _text(spec["emotions"]) or "all",
        "ratings": _text(spec.get("ratings") or []),
        "seed": _text(spec["seed"]),
    } | {name.replace("_", " "): _text(value) for name, value in sorted(spec["settings"].items())}
    return {name: value for name, value in facts.items() if value}


def differing_settings(runs: Sequence[Run]) -> list[tuple[str, list[str]]]:
    described_runs = [described(run) for run in runs]
    names = dict.fromkeys(name for settings in described_runs for name in settings)
    rows = [(name, [settings.get(name, "") for settings in described_runs]) for name in names]
    return [(name, values) for name, values in rows if len(set(values)) > 1]


def recall_changes(results: Sequence[Result]) -> list[tuple[str, list[dict[str, float | None]]]]:
    """Per class, each result's recall and how far that is from the first result's."""
    recalls = [
        {row["name"]: row["recall"] for row in result.scores.get("classes", [])}
        for result in results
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


def figures(results: Sequence[Result]) -> list[tuple[str, list[str]]]:
    """Each metric that any of the results has, with its value in each as text."""
    titles = dict.fromkeys(title for result in results for title in result.figures)
    return [(title, [result.figures.get(title, "") for result in results]) for title in titles]


def _why_unfair(first: Result, second: Result) -> str:
    if first.protocol != second.protocol:
        return "it has another protocol"
    if (first.labels, first.rating) != (second.labels, second.rating):
        return "it is a test of other emotions or another rating"
    if [each["id"] for each in first.tested] != [each["id"] for each in second.tested]:
        return "it was tested on another corpus"
    if first.tested != second.tested:
        return "the corpus changed between the two tests"
    if first.test_key != second.test_key:
        return "it was tested on another part of the corpus"
    if any(result.prediction_set.count() < result.clips for result in (first, second)):
        return "some of the test clips have been deleted"
    return ""


def paired_test(first: Result, second: Result) -> dict[str, Any]:
    """On the clips that both were tested on. `unfair` says why there is no such test, if so."""
    if reason := _why_unfair(first, second):
        return {"unfair": reason}
    truth, answer = ("rated", "estimate") if first.rating else ("truth", "predicted")
    fields = (truth, "origin", "speaker", "digest", "name", answer)
    theirs, ours = (
        {row[:-1]: row[-1] for row in result.prediction_set.values_list(*fields)}
        for result in (first, second)
    )
    if not (shared := sorted(theirs.keys() & ours.keys(), key=lambda key: key[3:])):
        return {"unfair": "they have no test clips in common"}
    people = {who: Speaker(origin=who[0], name=who[1]) for who in {key[1:3] for key in shared}}
    difference = agreement.paired_difference if first.rating else metrics.paired_difference
    return difference(
        [key[0] for key in shared],
        [theirs[key] for key in shared],
        [ours[key] for key in shared],
        captions([people[key[1:3]] if key[2] else None for key in shared]),
    )

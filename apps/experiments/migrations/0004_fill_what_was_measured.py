"""Release 0.1 knew corpora by name alone. This works out which rows its runs and results meant."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

from apps.experiments.keys import key_of_test

_ROLES = ("corpora", "test_corpora", "plain_corpora")


def _corpus(apps: Apps, row: Any, name: str) -> Any:
    """A corpus that is younger than the row has only taken over the name."""
    corpora = apps.get_model("corpora", "Corpus").objects
    return corpora.filter(team=row.team_id, name=name, created__lte=row.created).first()


def _split(run: Any) -> str:
    spec, result = run.spec, run.result_set.filter(held_out=True).first()
    if spec["fold_file"]:
        return "fold file"
    if spec["protocol"] != "speakers":
        return {"random": "random 80/20", "corpus": "other corpora"}[spec["protocol"]]
    if not result:
        return ""
    folds = result.prediction_set.values("fold").distinct().count()
    return f"{folds} {'speaker folds' if result.protocol == 'speakers' else 'folds of random clips'}"


def _fill_run(apps: Apps, run: Any) -> None:
    spec = run.spec
    found = {role: [_corpus(apps, run, name) for name in spec.get(role, [])] for role in _ROLES}
    run.corpus_ids = {role: [c.pk if c else 0 for c in listed] for role, listed in found.items()}
    run.split = _split(run)
    asked = (spec["protocol"], spec["folds"], spec["fold_file"], spec["emotions"], spec["cpu_preset"])
    if asked == ("speakers", 5, None, [], True) and len(spec["corpora"]) == 1:
        run.fills = "grid"
    run.save()


def _fill_result(apps: Apps, result: Any) -> None:
    run, predictions = result.run, result.prediction_set
    names = run.spec["corpora"] if result.held_out else [result.tested_on]
    same = {"clip__emotion": F("truth"), "clip__speaker": F("speaker"), "clip__excluded": False}
    is_current = predictions.filter(**same).count() == result.clips
    for name in dict.fromkeys(names):
        corpus = _corpus(apps, result, name)
        state = corpus.state if corpus and is_current else ""
        result.tested.append({"id": corpus.pk if corpus else 0, "name": name, "state": state})
    tested_labels = [each["name"] for each in result.scores["classes"]]
    result.labels = result.scores["labels"] if result.held_out else tested_labels
    digests = predictions.values_list("digest", flat=True)
    result.test_key = key_of_test(result.protocol, result.tested, result.labels, digests)
    own = run.job.result.get("results", []) if run and run.job else []
    result.from_run = result.held_out or result.pk in own
    if not run or run.spec["keep_model"]:
        result.model_number = result.model_id or 0
    result.save()


def fill(apps: Apps, schema_editor: object) -> None:
    for run in apps.get_model("experiments", "Run").objects.all():
        _fill_run(apps, run)
    for result in apps.get_model("experiments", "Result").objects.select_related("run__job"):
        _fill_result(apps, result)
    apps.get_model("experiments", "Prediction").objects.filter(clip=None).delete()


class Migration(migrations.Migration):
    dependencies = [("experiments", "0003_what_was_measured")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]

"""Keeping a test's scores and predictions, with a record of exactly what it measured."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction

from apps.corpora.models import Clip, Corpus
from apps.experiments.keys import key_of_test
from apps.experiments.models import METRICS, RATING_METRICS, Prediction, Result, Run
from apps.jobs.bulk import create_in_batches
from apps.registry.models import Model
from webser.engine.emotions import ordered
from webser.engine.experiments.evaluation import Estimates, Predictions, Scored


def _answers(test: Scored) -> Iterator[dict[str, Any]]:
    if isinstance(test, Estimates):
        for rated, estimate in zip(test.rated.tolist(), test.values.tolist(), strict=True):
            yield {"rated": rated, "estimate": estimate}
        return
    for clip, row in zip(test.clips, test.probabilities, strict=True):
        yield {
            "truth": clip.emotion,
            "predicted": test.labels[row.argmax()],
            "confidence": row.max(),
            "probabilities": [round(value, 6) for value in row.tolist()],
        }


@transaction.atomic
def store_result(
    test: Scored, corpora: Sequence[Corpus], subject: Model | Run, **fields: Any
) -> Result:
    """`corpora` are the rows as they were when the test's clips were read."""
    scores, labels, left_out = test.scores(), [], {}
    if isinstance(test, Predictions):
        labels = test.labels if test.folds else ordered(clip.emotion for clip in test.clips)
        left_out = test.left_out
    names = dict(Corpus.objects.filter(team=subject.team_id).values_list("pk", "name"))
    tested = [{"id": c.pk, "name": names[c.pk], "state": c.state} for c in corpora]
    run = subject if isinstance(subject, Run) else Run.objects.filter(model=subject).first()
    model = subject if isinstance(subject, Model) else None
    rating, digests = scores.get("rating", ""), (clip.digest for clip in test.clips)
    result = Result.objects.create(
        team_id=subject.team_id,
        run=run,
        from_run=model is None,
        model=model,
        model_number=model.pk if model else None,
        name=subject.name,
        recipe=subject.recipe,
        trained_on=(run or subject).trained_on,
        tested_on=" + ".join(names[corpus.pk] for corpus in corpora),
        tested=tested,
        test_key=key_of_test(test.protocol, tested, rating or labels, digests),
        labels=labels,
        rating=rating,
        protocol=test.protocol,
        stress=test.stress,
        held_out=bool(test.folds),
        scores=scores,
        warnings=test.notes,
        left_out=left_out,
        **{name: scores.get(name) for name in ("clips", *METRICS, *RATING_METRICS)},
        **fields,
    )
    _store_predictions(result, test, corpora)
    return result


def _store_predictions(result: Result, test: Scored, corpora: Sequence[Corpus]) -> None:
    # Clips may have been deleted while the test was going.
    left = set(Clip.objects.filter(corpus__in=[c.pk for c in corpora]).values_list("pk", flat=True))
    folds = test.folds or [0] * len(test.clips)
    create_in_batches(
        Prediction(
            result=result,
            clip_id=clip.id,
            name=clip.name,
            digest=clip.digest,
            origin=clip.origin,
            speaker=clip.speaker_name,
            fold=fold,
            **answer,
        )
        for clip, fold, answer in zip(test.clips, folds, _answers(test), strict=True)
        if clip.id in left
    )

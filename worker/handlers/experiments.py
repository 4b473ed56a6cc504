"""Training a run, and testing a model on a corpus."""

import time

from apps.corpora.features import caching_for
from apps.corpora.models import Corpus
from apps.corpora.services import engine_clips
from apps.experiments.exports import folds_csv
from apps.experiments.models import Result, Run
from apps.experiments.services import store_result
from apps.experiments.spec import RunSpec
from apps.jobs.lease import Lease
from apps.registry.models import Model
from apps.registry.services import classifier_of, register
from webser.engine.data.augmentation import STRESSES, noise_clip
from webser.engine.data.protocols import Partition
from webser.engine.experiments.evaluation import Predictions, evaluate
from webser.engine.experiments.experiment import Experiment, Outcome
from webser.engine.experiments.training import Plan
from webser.engine.model.classifier import Classifier
from webser.engine.model.manifest import Score, Source
from webser.engine.progress import steps, within
from webser.engine.recipes import get_recipe


class _Curves:
    """Gathers each fit's epochs, and stores them often enough for the page to draw them growing."""

    def __init__(self, lease: Lease, run: Run) -> None:
        self._lease, self._run, self._stored_at = lease, run, 0.0

    def __call__(self, fit: str, figures: dict[str, float]) -> None:
        curves = self._run.curves
        # A resumed fit tells its epochs again from the first.
        if figures["epoch"] == 1:
            curves[:] = [curve for curve in curves if curve["name"] != fit] + [{"name": fit}]
        for name, value in figures.items():
            curves[-1].setdefault(name, []).append(round(value, 4))
        if time.monotonic() - self._stored_at > 1:
            with self._lease.holding():
                Run.objects.filter(pk=self._run.pk).update(curves=curves)
            self._stored_at = time.monotonic()


def _with_card(
    classifier: Classifier, corpora: list[Corpus], plain: list[Corpus], results: list[Result]
) -> Classifier:
    """Write the terms of its training data, and its scores, into a classifier's manifest."""
    return classifier.amended(
        sources=[
            Source(name=c.name, licence=c.licence, credit=c.source, plain=c not in corpora)
            for c in dict.fromkeys(corpora + plain)
        ],
        scores=[
            Score(
                tested_on=r.tested_on[:500],
                protocol=r.get_protocol_display(),
                clips=r.clips,
                uar=r.uar,
            )
            for r in results
            if not r.stress
        ],
    )


def train(lease: Lease) -> None:
    job = lease.job
    run = job.subject(Run)
    spec = RunSpec(**run.spec)
    others, partition = spec.testing_corpora(job.team), spec.partition(job.team)
    noises = [noise_clip(run.noise_path)] if run.noise_path.exists() else []
    plan = Plan(
        get_recipe(spec.recipe),
        spec.settings,
        seed=spec.seed,
        noises=noises,
        validate_by_speaker=partition.kind != "random",
        plain=spec.plain_speech(job.team, partition.clips),
    )
    stresses = tuple(STRESSES) if spec.stress else ()
    experiment = Experiment(
        plan, partition, stresses, spec.keep_model, _Curves(lease, run), job.folder
    )
    share = 0.85 if others else 1
    tests = {}
    with caching_for(job.team):
        outcome = experiment.run(within(lease.progress, 0, share))
        for corpus, progress in steps(within(lease.progress, share, 1, "Testing: "), others):
            assert outcome.classifier
            tests[corpus] = evaluate(outcome.classifier, engine_clips([corpus]), progress=progress)
    with lease.finishing():
        job.result = {"results": _store(run, partition, outcome, tests)}


def _store(
    run: Run, partition: Partition, outcome: Outcome, tests: dict[Corpus, Predictions]
) -> list[int]:
    """Keep all that a run found, and give its results' ids."""
    # These raise if the run or a corpus was deleted meanwhile, so that no model comes of it.
    run.refresh_from_db(fields=["name"])
    spec = RunSpec(**run.spec)
    corpora, plain = spec.training_corpora(run.team), spec.plain_speech_corpora(run.team)
    folds = {clip.id: fold for clip, fold in zip(partition.clips, partition.fold_of, strict=True)}
    results = [
        store_result(predictions, corpora, run, stress=stress, folds=folds)
        for stress, predictions in outcome.held_out.items()
    ] + [store_result(predictions, [corpus], run) for corpus, predictions in tests.items()]
    run.warnings = outcome.notes
    if partition.splits:
        run.folder.mkdir(parents=True, exist_ok=True)
        run.folds_path.write_bytes(folds_csv(partition).encode())
    # The model's file is written last, so that a failure above leaves none behind.
    if outcome.classifier:
        run.model = register(
            run.team, run.name, _with_card(outcome.classifier, corpora, plain, results)
        )
        run.result_set.update(model=run.model)
    run.save(update_fields=["model", "curves", "warnings"])
    return [result.pk for result in results]


def evaluate_model(lease: Lease) -> None:
    job = lease.job
    model = job.subject(Model)
    corpus = job.subject(Corpus)
    classifier, clips = classifier_of(model), engine_clips([corpus])
    stresses = ["", *STRESSES] if job.payload["stress"] else [""]
    with caching_for(job.team):
        tests = {
            stress: evaluate(classifier, clips, stress=stress, progress=progress)
            for stress, progress in steps(lease.progress, stresses)
        }
    with lease.finishing():
        model.refresh_from_db()
        results = [
            store_result(predictions, [corpus], model, stress=s) for s, predictions in tests.items()
        ]
        job.result = {"results": [result.pk for result in results]}
        if len(results) == 1:
            job.link = results[0].get_absolute_url()

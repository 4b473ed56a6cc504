"""Training a run, and testing a model on a corpus."""

import time

from apps.corpora.models import Corpus
from apps.corpora.services import engine_clips
from apps.experiments.exports import folds_csv
from apps.experiments.models import Run
from apps.experiments.services import store_result
from apps.experiments.spec import RunSpec
from apps.jobs.lease import Lease
from apps.registry.models import Model
from apps.registry.services import classifier_of, register
from webser.engine.augmentation import STRESSES, noise_clip
from webser.engine.classifier import Classifier
from webser.engine.evaluation import PROTOCOLS, Trial, evaluate
from webser.engine.experiment import Experiment
from webser.engine.manifest import Score, Source
from webser.engine.progress import within
from webser.engine.recipes import get_recipe
from webser.engine.training import Plan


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
    classifier: Classifier, corpora: list[Corpus], trials: dict[str, Trial]
) -> Classifier:
    """Write the terms of its training data, and its scores by test set, into a classifier's manifest."""
    scores = [
        Score(
            tested_on=name[:500],
            protocol=PROTOCOLS[t.protocol],
            clips=len(t.clips),
            uar=t.scores()["uar"],
        )
        for name, t in trials.items()
    ]
    sources = [
        Source(name=corpus.name, licence=corpus.licence, credit=corpus.source) for corpus in corpora
    ]
    return classifier.amended(sources=sources, scores=scores)


def train(lease: Lease) -> None:
    job = lease.job
    run = Run.objects.get(pk=job.payload["run"])
    spec = RunSpec(**run.spec)
    corpora, others, partition = (
        spec.training_corpora(job.team),
        spec.testing_corpora(job.team),
        spec.partition(job.team),
    )
    noises = [noise_clip(run.noise_path)] if run.noise_path.exists() else []
    plan = Plan(
        get_recipe(spec.recipe), spec.settings, spec.seed, noises, partition.kind != "random"
    )
    stresses = tuple(STRESSES) if spec.stress else ()
    experiment = Experiment(
        plan, partition, stresses, spec.keep_model, _Curves(lease, run), job.folder
    )
    share = 0.85 if others else 1
    outcome = experiment.run(within(lease.progress, 0, share))
    final, trials = outcome.classifier, []
    for done, corpus in enumerate(others):
        assert final
        start, step = share + (1 - share) * done / len(others), (1 - share) / len(others)
        progress = within(lease.progress, start, start + step, f"Testing on {corpus}: ")
        trials.append(evaluate(final, engine_clips([corpus]), progress=progress))
    folds = {clip.id: fold for clip, fold in zip(partition.clips, partition.fold_of, strict=True)}
    card = {corpus.name: trial for corpus, trial in zip(others, trials, strict=True)}
    if outcome.held_out:
        card = {run.trained_on: outcome.held_out[""]} | {
            k: v for k, v in card.items() if k != run.trained_on
        }
    with lease.finishing():
        # Either raises if it was deleted meanwhile: no model may outlive data that was withdrawn.
        Run.objects.get(pk=run.pk), spec.training_corpora(job.team)
        model = register(job.team, run.name, _with_card(final, corpora, card)) if final else None
        results = [
            store_result(trial, corpora, model=model, run=run, stress=stress, folds=folds)
            for stress, trial in outcome.held_out.items()
        ] + [
            store_result(trial, [corpus], model=model, run=run)
            for trial, corpus in zip(trials, others, strict=True)
        ]
        Run.objects.filter(pk=run.pk).update(model=model, curves=run.curves, remarks=outcome.notes)
        if partition.splits:
            run.folder.mkdir(parents=True, exist_ok=True)
            run.folds_path.write_bytes(folds_csv(partition).encode())
        job.result = {"results": [result.pk for result in results]}


def evaluate_model(lease: Lease) -> None:
    job = lease.job
    model, corpus = (
        Model.objects.get(pk=job.payload["model"]),
        Corpus.objects.get(pk=job.payload["corpus"]),
    )
    classifier, clips = classifier_of(model), engine_clips([corpus])
    stresses = ["", *STRESSES] if job.payload["stress"] else [""]
    trials = {}
    for done, stress in enumerate(stresses):
        prefix = f"{STRESSES[stress]}: " if stress else ""
        progress = within(lease.progress, done / len(stresses), (done + 1) / len(stresses), prefix)
        trials[stress] = evaluate(classifier, clips, stress=stress, progress=progress)
    with lease.finishing():
        model.refresh_from_db()
        run = Run.objects.filter(model=model).first()
        results = [
            store_result(trial, [corpus], model=model, run=run, stress=s)
            for s, trial in trials.items()
        ]
        job.result = {"results": [result.pk for result in results]}
        if len(results) == 1:
            job.link = results[0].get_absolute_url()

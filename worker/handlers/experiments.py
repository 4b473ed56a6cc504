"""Training a run, and testing a model on a corpus."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from apps.corpora.features import caching_for
from apps.corpora.models import Corpus
from apps.corpora.services import engine_clips
from apps.experiments.exports import folds_csv
from apps.experiments.models import Result, Run
from apps.experiments.services import why_not_again
from apps.experiments.spec import corpora_of, deleted_corpora, spec_of
from apps.experiments.storing import store_result
from apps.jobs.lease import Lease
from apps.registry.models import Model
from apps.registry.services import classifier_of, register
from webser.engine.data.augmentation import STRESSES
from webser.engine.errors import ExperimentError, WebserError
from webser.engine.experiments.evaluation import evaluate_all
from webser.engine.experiments.study import Findings, Study
from webser.engine.model.classifier import Classifier
from webser.engine.model.manifest import Score, Source
from webser.engine.progress import steps

_STORE_SECONDS = 1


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
        if time.monotonic() - self._stored_at > _STORE_SECONDS:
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
                rating=r.rating,
                ccc=r.ccc,
            )
            for r in results
            if not r.stress and not r.is_repeat
        ],
    )


def _require_corpora(corpora: Sequence[Corpus], what: str, advice: str = "") -> None:
    for corpus in corpora:
        if not Corpus.objects.filter(pk=corpus.pk).exists():
            raise ExperimentError(
                f"The corpus “{corpus}” was deleted during the {what}. {advice}".strip()
            )


@contextmanager
def _blaming_deletions(corpora: Mapping[str, Sequence[Corpus]], what: str) -> Iterator[None]:
    """Fail if a corpus was deleted meanwhile, with that reason in place of whatever came of it."""

    def check() -> None:
        _require_corpora([*corpora["corpora"], *corpora.get("plain_corpora", [])], what)
        _require_corpora(corpora.get("test_corpora", []), what, "Retry to finish without it.")

    try:
        yield
    except WebserError:
        check()
        raise
    check()


def train(lease: Lease) -> None:
    job = lease.job
    run = job.subject(Run)
    if reason := why_not_again(run):
        raise ExperimentError(reason)
    skipped = [f"The corpus “{name}” was deleted" for name in deleted_corpora(run)["test_corpora"]]
    if skipped and job.attempt == 1:
        raise ExperimentError(f"{skipped[0]} before the run began. Retry to run without it.")
    corpora = corpora_of(run)
    with _blaming_deletions(corpora, "run"), caching_for(job.team):
        study = spec_of(run).study(corpora)
        findings = study.run(
            job.folder,
            noise=run.noise_path if run.noise_path.exists() else None,
            on_epoch=_Curves(lease, run),
            progress=lease.progress,
        )
    run.warnings = findings.notes + [f"{each}, and so not tested on." for each in skipped]
    with lease.finishing():
        job.result = {"results": _store(run, corpora, study, findings)}


def _store(
    run: Run, corpora: Mapping[str, list[Corpus]], study: Study, findings: Findings
) -> list[int]:
    """Keep all that a run found, and give its results' ids."""
    # These raise if the run or a corpus was deleted meanwhile, so that no model comes of it.
    run.refresh_from_db(fields=["name", "trained_on"])
    _require_corpora([corpus for listed in corpora.values() for corpus in listed], "run")
    seeds = study.design.seeds
    tested = {"": corpora["corpora"]} | {each.name: [each] for each in corpora["test_corpora"]}
    results = [
        store_result(
            each.test,
            tested[each.corpus],
            run,
            seed=each.seed if len(seeds) > 1 else None,
            is_repeat=each.seed != seeds[0],
        )
        for each in findings.tests
    ]
    run.choices, run.split = findings.choices, study.partition.description
    if study.partition.splits:
        run.folder.mkdir(parents=True, exist_ok=True)
        run.folds_path.write_bytes(folds_csv(study.partition).encode())
    # The model's file is written last, so that a failure above leaves none behind.
    if findings.model:
        card = _with_card(findings.model, corpora["corpora"], corpora["plain_corpora"], results)
        run.model = register(run.team, run.name, card)
        run.name = run.model.name
        run.result_set.update(model=run.model, model_number=run.model.pk, name=run.name)
    run.save(update_fields=["name", "model", "curves", "warnings", "choices", "split"])
    return [result.pk for result in results]


def evaluate_model(lease: Lease) -> None:
    job = lease.job
    model = job.subject(Model)
    corpus = job.subject(Corpus)
    stresses = ["", *STRESSES] if job.payload["stress"] else [""]
    with _blaming_deletions({"corpora": [corpus]}, "test"), caching_for(job.team):
        classifier, clips = classifier_of(model), engine_clips([corpus])
        tests = [
            test
            for stress, progress in steps(lease.progress, stresses)
            for test in evaluate_all(classifier, clips, stress=stress, progress=progress)
        ]
    with lease.finishing():
        model.refresh_from_db()
        _require_corpora([corpus], "test")
        results = [store_result(test, [corpus], model) for test in tests]
        job.result = {"results": [result.pk for result in results]}
        if len(results) == 1:
            job.link = results[0].get_absolute_url()

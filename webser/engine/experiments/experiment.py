"""A run with one seed: train and test each fold, then refit on everything for serving."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.protocols import Partition
from webser.engine.data.soundprints import soundprints_of
from webser.engine.data.targets import emotions_of
from webser.engine.experiments.evaluation import (
    Estimates,
    Predictions,
    Scored,
    copies_heard,
    evaluate,
    judge_copies,
    outputs_for,
)
from webser.engine.experiments.fits import CurveReport, Fitter
from webser.engine.experiments.metrics import unsure_threshold
from webser.engine.experiments.training import Plan
from webser.engine.learners.base import Settings
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, silent, within


@dataclass(frozen=True)
class Outcome:
    classifier: Classifier | None
    tests: list[Scored]
    """From the folds: the emotions and each rating, on clean sound and then under each stress."""
    notes: list[str]
    validation: list[Sequence[float]] = field(default_factory=list)
    """For each choice among settings, the score of each."""

    @property
    def held_out(self) -> dict[str, Predictions]:
        """The tests of emotions, by their stress."""
        return {test.stress: test for test in self.tests if isinstance(test, Predictions)}


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    partition: Partition
    stresses: Sequence[str] = ()
    refit: bool = True
    """Whether to go on from the scores to a model that can be served."""
    on_epoch: CurveReport = lambda _fit, _figures: None
    work: Path | None = None
    """A folder from which an interrupted run carries on."""
    rivals: Sequence[Settings] = ()
    """Further settings. Each fold takes those that do best on its own validation clips."""
    test_noises: Sequence[Clip] = ()

    def run(self, progress: Progress = silent) -> Outcome:
        splits, fitter = self.partition.splits, Fitter(self.on_epoch, self.work)
        share, refits = self._features_share(), self.refit and not self.partition.fixed
        notes = self._warm_cache(within(progress, 0, share))
        step = (1 - share) / (len(splits) + refits)
        epochs, validation, copies, final = [], [], 0, None
        answers: dict[str, list[Floats]] = {stress: [] for stress in ("", *self.stresses) if splits}
        for done, (fold, split) in enumerate(splits.items()):
            name, start = f"Fold {fold}", share + done * step
            prefix = f"{name} of {len(splits)}: " if len(splits) > 1 else ""
            stage = within(progress, start, start + step, prefix)
            train, dev, test = map(self._clips, (split.train, split.dev, split.test))
            fit = fitter.best(name, self._plans, train, dev, stage)
            epochs.append(fit.epochs)
            validation += [fit.validation] if fit.validation else []
            copies += copies_heard(fit.classifier, test)
            for stress, parts in answers.items():
                parts.append(self._test(fit.classifier, test, stress, stage))
            if self.refit and self.partition.fixed:
                final = _with_threshold(fit.classifier, self._on_dev(fit.classifier, dev))
        tests = [
            test
            for stress, parts in answers.items()
            for test in self._scored(np.concatenate(parts), stress, copies)
        ]
        if refits:
            stage = within(progress, 1 - step, 1, "Final model: ")
            if self.rivals and not validation:
                choosing, stage = within(stage, 0, 0.7), within(stage, 0.7, 1)
                validation = [fitter.compare(self._plans, self.partition.clips, (), choosing)]
            final = self._final(fitter, epochs, validation, stage)
            final = _with_threshold(final, tests[0] if tests else None)
        return Outcome(final, tests, notes, validation)

    @cached_property
    def _plans(self) -> list[Plan]:
        return [self.plan, *(replace(self.plan, settings=settings) for settings in self.rivals)]

    @cached_property
    def _emotions(self) -> list[str]:
        return emotions_of(self.partition.clips)

    def _clips(self, positions: Sequence[int]) -> list[Clip]:
        return [self.partition.clips[at] for at in positions]

    def _features_share(self) -> float:
        estimate = partial(
            self.plan.recipe.estimate_seconds,
            self.plan.settings,
            clips=len(self.partition.clips),
            plain=len(self.plan.plain),
        )
        fits = (len(self.partition.splits) + self.refit) * len(self._plans)
        return min(0.9, estimate(fits=0) / estimate(fits=fits))

    def _warm_cache(self, progress: Progress) -> list[str]:
        """Compute each clip's own features up front, so that a bad clip is met at once."""
        clips, pipeline = self.partition.clips, self.plan.recipe.pipeline(self.plan.settings)
        fetching = 0 if pipeline.front_end.ready() else 0.3
        pipeline.front_end.prepare(within(progress, 0, fetching))
        # A variant that mixes in other speakers depends on the fold, so it waits for the split.
        variants = [each for each in self.plan.variants(clips) if "talk" not in each.effects]
        if len(splits := list(self.partition.splits.values())) == 1:
            held = set(self._clips(splits[0].test + splits[0].dev))
            variants = [each for each in variants if not each.effects or each.clip not in held]
        variants += self.plan.plain_variants
        rows = extract(pipeline, variants, within(progress, fetching, 0.95))
        soundprints_of([*clips, *self.plan.plain], within(progress, 0.95, 1))
        unvoiced = [
            variants[at].clip.name
            for at, row in zip(rows.owners, rows.features, strict=True)
            if not variants[at].effects and row.dtype.kind == "f" and np.isnan(row.flat[0])
        ]
        if not unvoiced:
            return []
        more = f" and {len(unvoiced) - 20} more" if len(unvoiced) > 20 else ""
        return [
            f"No voiced sound in {', '.join(unvoiced[:20])}{more}: training means stand in for pitch."
        ]

    def _test(
        self, classifier: Classifier, clips: Sequence[Clip], stress: str, progress: Progress
    ) -> Floats:
        """A column for each of the run's emotions, of which this fold may know only some, and ratings."""
        outputs = outputs_for(
            classifier,
            clips,
            stress=stress,
            noises=self.test_noises,
            progress=lambda *_: progress("Testing", 1),
        )
        answers = np.zeros((len(clips), len(self._emotions)), np.float32)
        if self._emotions:
            answers[:, list(map(self._emotions.index, classifier.labels))] = outputs[
                "probabilities"
            ]
        return np.hstack([answers, outputs["ratings"]]) if self.plan.ratings else answers

    def _scored(self, answers: Floats, stress: str, copies: int) -> list[Scored]:
        partition, emotions = self.partition, self._emotions
        tested = [at for split in partition.splits.values() for at in split.test]
        clips, folds = self._clips(tested), [partition.fold_of[at] for at in tested]
        protocol, notes = judge_copies(partition.kind, copies, len(clips))
        about: dict[str, Any] = {
            "protocol": protocol,
            "notes": partition.notes + notes,
            "stress": stress,
        }
        tests: list[Scored] = []
        if emotions:
            said = answers[:, : len(emotions)]
            tests.append(
                Predictions(clips=clips, folds=folds, labels=emotions, probabilities=said, **about)
            )
        for column, name in enumerate(self.plan.ratings, len(emotions)):
            if rows := [row for row, clip in enumerate(clips) if name in clip.ratings]:
                tests.append(
                    Estimates(
                        clips=[clips[row] for row in rows],
                        folds=[folds[row] for row in rows],
                        rating=name,
                        values=answers[rows, column].astype(np.float64),
                        **about,
                    )
                )
        return tests

    def _on_dev(self, classifier: Classifier, dev: Sequence[Clip]) -> Predictions | None:
        return evaluate(classifier, dev) if dev and self._emotions else None

    def _final(
        self,
        fitter: Fitter,
        epochs: list[int],
        validation: list[Sequence[float]],
        progress: Progress,
    ) -> Classifier:
        """Train on every clip, with the settings and the epochs that validation chose in the folds."""
        best = int(np.mean(validation, 0).argmax()) if validation else 0
        plan, clips = self._plans[best], self.partition.clips
        if validation and epochs:
            winners = np.argmax(validation, 1)
            epochs = [n for n, winner in zip(epochs, winners, strict=True) if winner == best]
        if plan.settings.get("patience"):
            if not epochs:
                epochs = [
                    fitter.fit("Validation", plan, clips, (), within(progress, 0, 0.5)).epochs
                ]
                progress = within(progress, 0.5, 1)
            chosen = {"patience": 0, "epochs": int(np.median(epochs))}
            plan = replace(plan, settings={**plan.settings, **chosen})
        return fitter.fit("Final model", plan, clips, (), progress).classifier


def _with_threshold(classifier: Classifier, unheard: Scored | None) -> Classifier:
    """Say “unsure” where answers to unheard clips were mostly wrong, unless the learner knows better."""
    if classifier.manifest.unsure_below or not isinstance(unheard, Predictions):
        return classifier
    return classifier.amended(unsure_below=unsure_threshold(unheard.truth, unheard.probabilities))

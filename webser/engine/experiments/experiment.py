"""A whole run: split, train and test each fold, then refit on everything for serving."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.data.augmentation import stressed
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.protocols import Partition
from webser.engine.emotions import ordered
from webser.engine.experiments.evaluation import Predictions
from webser.engine.experiments.metrics import unsure_threshold
from webser.engine.experiments.training import Plan, train
from webser.engine.model import model_file
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, silent, within

CurveReport = Callable[[str, dict[str, float]], None]
"""Takes the name of a fit and the figures of one of its epochs."""


@dataclass(frozen=True)
class Outcome:
    classifier: Classifier | None
    held_out: dict[str, Predictions]
    """The folds' predictions: clean under the key "", and under each stress that was asked for."""
    notes: list[str]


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

    def run(self, progress: Progress = silent) -> Outcome:
        clips, splits = self.partition.clips, self.partition.splits
        share = self._features_share()
        notes = self._warm_cache(within(progress, 0, share))
        step = (1 - share) / (len(splits) + self.refit)
        epochs: list[int] = []
        answers: dict[str, list[Floats]] = {stress: [] for stress in ("", *self.stresses) if splits}
        for done, (fold, split) in enumerate(splits.items()):
            name = f"Fold {fold}"
            start = share + done * step
            stage = within(
                progress, start, start + step, f"{name} of {len(splits)}: " * (len(splits) > 1)
            )
            classifier, best = self._fit(name, self.plan, [clips[at] for at in split.train], stage)
            epochs.append(best)
            for stress, parts in answers.items():
                parts.append(
                    self._test(classifier, [clips[at] for at in split.test], stress, stage)
                )
        tested = [clips[at] for split in splits.values() for at in split.test]
        held_out = {
            stress: Predictions(
                self.partition.kind,
                self._labels,
                tested,
                np.concatenate(parts),
                self.partition.notes,
            )
            for stress, parts in answers.items()
        }
        if not self.refit:
            return Outcome(None, held_out, notes)
        final = self._final(epochs, within(progress, 1 - step, 1, "Final model: "))
        if (clean := held_out.get("")) and not final.manifest.unsure_below:
            final = final.amended(unsure_below=unsure_threshold(clean.truth, clean.probabilities))
        return Outcome(final, held_out, notes)

    @property
    def _labels(self) -> list[str]:
        return ordered(clip.emotion for clip in self.partition.clips)

    def _features_share(self) -> float:
        estimate = partial(
            self.plan.recipe.estimate_seconds,
            self.plan.settings,
            clips=len(self.partition.clips),
            plain=len(self.plan.plain),
        )
        return min(0.9, estimate(fits=0) / estimate(fits=len(self.partition.splits) + self.refit))

    def _warm_cache(self, progress: Progress) -> list[str]:
        """Compute each clip's own features up front, so that a bad clip is met at once."""
        pipeline = self.plan.recipe.pipeline(self.plan.settings)
        fetching = 0 if pipeline.front_end.ready() else 0.3
        pipeline.front_end.prepare(within(progress, 0, fetching))
        # A variant that mixes in other speakers depends on the fold, so it waits for the split.
        variants = [
            variant
            for variant in self.plan.variants(self.partition.clips)
            if "talk" not in variant.effects
        ]
        variants += self.plan.plain_variants
        rows = extract(pipeline, variants, within(progress, fetching, 1))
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

    def _fit(
        self, name: str, plan: Plan, clips: Sequence[Clip], progress: Progress
    ) -> tuple[Classifier, int]:
        # Named after the clips too: a checkpoint from before a corpus changed may have seen test clips.
        contents = repr(
            [(clip.digest, clip.emotion, clip.speaker) for clip in [*clips, *plan.plain]]
        ).encode()
        folder = (
            self.work / f"{name} {hashlib.sha256(contents).hexdigest()[:16]}" if self.work else None
        )
        if folder and (saved := next(folder.glob("*.webser"), None)):
            return model_file.read(saved), int(saved.stem)
        classifier, best = train(
            plan, clips, progress=progress, on_epoch=partial(self.on_epoch, name), checkpoint=folder
        )
        if folder:
            model_file.save(classifier, folder / f"{best}.webser")
        return classifier, best

    def _test(
        self, classifier: Classifier, clips: Sequence[Clip], stress: str, progress: Progress
    ) -> Floats:
        """Probabilities over the run's labels, of which this fold may have learnt only some."""
        variants = stressed(clips, stress, noises=self.plan.noises)
        rows = extract(classifier.pipeline, variants, lambda *_: progress("Testing", 1))
        labels = self._labels
        answers = np.zeros((len(clips), len(labels)), np.float32)
        answers[:, [labels.index(label) for label in classifier.labels]] = classifier.probabilities(
            rows, lambda *_: progress("Testing", 1)
        )
        return answers

    def _final(self, epochs: list[int], progress: Progress) -> Classifier:
        """Train on every clip, for as many epochs as validation chose in the folds."""
        plan, clips = self.plan, self.partition.clips
        if plan.settings.get("patience"):
            if not epochs:
                epochs = [self._fit("Validation", plan, clips, within(progress, 0, 0.5))[1]]
                progress = within(progress, 0.5, 1)
            chosen = {"patience": 0, "epochs": int(np.median(epochs))}
            plan = replace(plan, settings={**plan.settings, **chosen})
        return self._fit("Final model", plan, clips, progress)[0]

"""Fitting one classifier to one set of clips, all of which are training data."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from webser.engine.data.augmentation import (
    Variant,
    augmentation_of,
    plain_variants,
)
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.splits import groups_of, speakers_of, validation_split
from webser.engine.emotions import ordered
from webser.engine.features.rows import Rows
from webser.engine.features.scaling import Scaler, fit_scaler
from webser.engine.learners.base import EpochReport, Examples, FitInput, Fitted, Settings
from webser.engine.model.classifier import Classifier, digest_number
from webser.engine.model.manifest import Manifest
from webser.engine.progress import Progress, silent, within
from webser.engine.recipes import Recipe

_PACKAGES = ("webser", "numpy", "librosa", "scikit-learn", "keras", "tensorflow", "onnxruntime")


@dataclass(frozen=True)
class Plan:
    """How to train, whatever the clips."""

    recipe: Recipe
    settings: Settings
    seed: int = 0
    noises: Sequence[Clip] = ()
    validate_by_speaker: bool = True
    plain: Sequence[Clip] = ()
    """Plain speech, from `choose_plain`."""

    def variants(self, clips: Sequence[Clip]) -> list[Variant]:
        """What is learnt from: the clips, and any altered copies."""
        return augmentation_of(self.settings).variants(clips, self.noises, self.seed)

    @property
    def plain_variants(self) -> list[Variant]:
        return plain_variants(self.plain, seed=self.seed)


def _examples(
    rows: Rows, variants: Sequence[Variant], labels: Sequence[str], scaler: Scaler
) -> Examples:
    clips = [variants[at].clip for at in rows.owners]
    return Examples(
        features=rows.features,
        labels=np.array([labels.index(clip.emotion) for clip in clips]),
        groups=groups_of(clips),
        corpora=np.array([clip.origin for clip in clips]),
        clips=np.unique([clip.digest + clip.emotion for clip in clips], return_inverse=True)[1],
        scaler=scaler,
    )


def train(
    plan: Plan,
    clips: Sequence[Clip],
    *,
    progress: Progress = silent,
    on_epoch: EpochReport = lambda _: None,
    checkpoint: Path | None = None,
) -> tuple[Classifier, int]:
    """A classifier, and the epoch that it was taken from.

    If the plan has patience, some of the clips are held out to choose that epoch.
    """
    recipe, labels = plan.recipe, ordered(clip.emotion for clip in clips)
    pipeline = recipe.pipeline(plan.settings)
    pipeline.front_end.prepare(within(progress, 0, 0))
    split = None
    if plan.settings.get("patience"):
        split = validation_split(clips, by_speaker=plan.validate_by_speaker, seed=plan.seed)
    variants = plan.variants([clips[at] for at in split.train] if split else clips)
    rows = extract(pipeline, variants, within(progress, 0, 0.05))
    scaler = fit_scaler(recipe.scaling, rows.features)

    def further(variants: Sequence[Variant]) -> Examples | None:
        if not variants:
            return None
        return _examples(extract(pipeline, variants), variants, labels, scaler)

    given = FitInput(
        train=_examples(rows, variants, labels, scaler),
        validation=further([Variant(clips[at]) for at in split.test] if split else []),
        plain=further(plan.plain_variants),
        classes=len(labels),
        front_end=pipeline.front_end,
        settings=plan.settings,
        seed=plan.seed,
        progress=within(progress, 0.05, 1),
        on_epoch=on_epoch,
        checkpoint=checkpoint,
    )
    fitted: Fitted = pkgutil.resolve_name(f"webser.engine.learners.{recipe.learner}")(given)
    learnt_from = [*clips, *plan.plain]
    manifest = Manifest(
        pipeline=pipeline,
        scaling=recipe.scaling,
        outputs=fitted.outputs,
        labels=labels,
        unsure_below=fitted.unsure_below,
        linear_head=recipe.linear_head,
        recipe=recipe.name,
        settings=dict(plan.settings),
        clips=len(clips),
        plain_clips=len(plan.plain),
        speakers=sorted(speakers_of(learnt_from)),
        seed=plan.seed,
        device=fitted.device,
        versions={package: version(package) for package in _PACKAGES},
    )
    digests = np.unique(np.array([digest_number(clip.digest) for clip in learnt_from], np.uint64))
    return Classifier(manifest, scaler, fitted.graph, digests), fitted.epochs

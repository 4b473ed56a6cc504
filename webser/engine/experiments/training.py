"""Fitting one classifier to one set of clips, all of which are training data."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.data.augmentation import Variant, emorec2_variants, robust_variants
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.splits import knows_speakers, validation_split
from webser.engine.emotions import ordered
from webser.engine.features.scaling import fit_scaler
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

    def variants(self, clips: Sequence[Clip]) -> list[Variant]:
        """What is learnt from: the clips, and any altered copies."""
        if self.settings.get("augment"):
            return emorec2_variants(clips, noises=self.noises, seed=self.seed)
        if self.settings.get("robust"):
            return robust_variants(clips, seed=self.seed)
        return [Variant(clip) for clip in clips]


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
    features = extract(pipeline, variants, within(progress, 0, 0.05))
    scaler = fit_scaler(recipe.scaling, features)
    by_voice = knows_speakers(clips)

    def examples(rows: NDArray[Any], variants: Sequence[Variant]) -> Examples:
        classes = np.array([labels.index(variant.clip.emotion) for variant in variants])
        groups = [variant.clip.voice if by_voice else variant.clip.digest for variant in variants]
        return Examples(rows, classes, groups, scaler)

    held = [Variant(clips[at]) for at in split.test] if split else []
    given = FitInput(
        examples(features, variants),
        examples(extract(pipeline, held), held) if held else None,
        len(labels),
        plan.settings,
        plan.seed,
        within(progress, 0.05, 1),
        on_epoch,
        checkpoint,
    )
    fitted: Fitted = pkgutil.resolve_name(f"webser.engine.learners.{recipe.learner}")(given)
    weights = pipeline.front_end.pretrained
    manifest = Manifest(
        recipe=recipe.name,
        settings=dict(plan.settings),
        labels=labels,
        features=pipeline.fingerprint,
        pretrained_sha256=weights.sha256 if weights else "",
        clips=len(clips),
        voices=sorted({clip.voice for clip in clips} - {""}),
        seed=plan.seed,
        device=fitted.device,
        versions={package: version(package) for package in _PACKAGES},
    )
    digests = np.unique(np.array([digest_number(clip.digest) for clip in clips], np.uint64))
    return Classifier(manifest, scaler, fitted.graph, digests), fitted.epochs

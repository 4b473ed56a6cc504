"""Fitting one classifier to one set of clips, all of which are training data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.data.augmentation import (
    Variant,
    augmentation_of,
    plain_variants,
)
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.soundprints import soundprints_of
from webser.engine.data.splits import groups_of, speakers_of, validation_split
from webser.engine.data.targets import emotions_of
from webser.engine.errors import ExperimentError
from webser.engine.features.rows import Rows
from webser.engine.features.scaling import Scaler, fit_scaler
from webser.engine.learners.base import EpochReport, Examples, FitInput, Settings
from webser.engine.model.answer import NO_EMOTION, Scale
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
    ratings: Sequence[str] = ()
    """The ratings to learn, beside any emotions."""

    def variants(self, clips: Sequence[Clip]) -> list[Variant]:
        """What is learnt from: the clips, and any altered copies."""
        return augmentation_of(self.settings).variants(clips, self.noises, self.seed)

    @property
    def plain_variants(self) -> list[Variant]:
        return plain_variants(self.plain, seed=self.seed)


def _ratings(clips: Sequence[Clip], names: Sequence[str]) -> Floats:
    return np.array([[c.ratings.get(name, np.nan) for name in names] for c in clips], np.float32)


def _scales(clips: Sequence[Clip], names: Sequence[str]) -> list[Scale]:
    scales = []
    for name in names:
        if not (values := [clip.ratings[name] for clip in clips if name in clip.ratings]):
            raise ExperimentError(
                f"A fold has no training clip that is rated for {name}. "
                "Rate more speakers' clips, or leave that rating out."
            )
        scales.append(Scale(name=name, low=min(values), high=max(values)))
    return scales


def _classes(clips: Sequence[Clip], ratings: Sequence[str]) -> tuple[int, Callable[[Clip], int]]:
    """How many classes there are, and how to number a clip's.

    Layers are tuned on classes. Without emotions, those say which of three ratings are high.
    """
    if emotions := emotions_of(clips):
        return len(emotions), lambda clip: emotions.index(clip.emotion)
    middles = dict(zip(ratings[:3], np.nanmean(_ratings(clips, ratings), 0), strict=False))

    def high(clip: Clip) -> tuple[bool, ...]:
        return tuple(clip.ratings.get(name, at) > at for name, at in middles.items())

    kinds = sorted(set(map(high, clips)))
    return len(kinds), lambda clip: kinds.index(high(clip))


def _examples(
    rows: Rows,
    variants: Sequence[Variant],
    *,
    number: Callable[[Clip], int],
    ratings: Sequence[str],
    scaler: Scaler,
) -> Examples:
    clips = [variants[at].clip for at in rows.owners]
    return Examples(
        features=rows.features,
        labels=np.array([number(clip) for clip in clips]),
        groups=groups_of(clips),
        corpora=np.array([clip.origin for clip in clips]),
        clips=np.unique([clip.digest + clip.emotion for clip in clips], return_inverse=True)[1],
        scaler=scaler,
        ratings=_ratings(clips, ratings) if ratings else None,
        altered=np.array([bool(variant.effects) for variant in variants])[rows.owners],
    )


def hold_out(plan: Plan, clips: Sequence[Clip]) -> tuple[Sequence[Clip], Sequence[Clip]]:
    """The clips to learn from, and those to choose on. There may be none to spare."""
    split = validation_split(clips, by_speaker=plan.validate_by_speaker, seed=plan.seed)
    if split is None:
        return clips, []
    return [clips[at] for at in split.train], [clips[at] for at in split.test]


def train(
    plan: Plan,
    clips: Sequence[Clip],
    *,
    dev: Sequence[Clip] = (),
    progress: Progress = silent,
    on_epoch: EpochReport = lambda _: None,
    checkpoint: Path | None = None,
) -> tuple[Classifier, int]:
    """A classifier, and the epoch that it was taken from.

    If the plan has patience, that epoch is chosen on `dev` or else on some of the clips.
    """
    recipe, emotions, scales = plan.recipe, emotions_of(clips), _scales(clips, plan.ratings)
    pipeline = recipe.pipeline(plan.settings)
    pipeline.front_end.prepare(within(progress, 0, 0))
    learnt: Sequence[Clip] = clips
    held: Sequence[Clip] = []
    if plan.settings.get("patience"):
        learnt, held = (clips, dev) if dev else hold_out(plan, clips)
    variants = plan.variants(learnt)
    rows = extract(pipeline, variants, within(progress, 0, 0.05))
    scaler = fit_scaler(recipe.scaling, rows.features)
    classes, number = _classes(clips, plan.ratings)
    examples = partial(_examples, number=number, ratings=plan.ratings, scaler=scaler)

    def further(variants: Sequence[Variant]) -> Examples | None:
        return examples(extract(pipeline, variants), variants) if variants else None

    given = FitInput(
        train=examples(rows, variants),
        validation=further([Variant(clip) for clip in held]),
        plain=further(plan.plain_variants),
        classes=classes,
        front_end=pipeline.front_end,
        settings=plan.settings,
        seed=plan.seed,
        progress=within(progress, 0.05, 1),
        on_epoch=on_epoch,
        checkpoint=checkpoint,
        emotions=emotions,
    )
    fitted = recipe.fit(given)
    heard = [*clips, *dev, *plan.plain]
    manifest = Manifest(
        pipeline=pipeline,
        scaling=recipe.scaling,
        outputs=fitted.outputs,
        labels=emotions or [NO_EMOTION],
        ratings=scales,
        unsure_below=fitted.unsure_below,
        linear_head=recipe.linear_head and bool(emotions),
        recipe=recipe.name,
        settings=dict(plan.settings),
        clips=len(clips),
        plain_clips=len(plan.plain),
        speakers=sorted(speakers_of(heard)),
        seed=plan.seed,
        device=fitted.device,
        versions={package: version(package) for package in _PACKAGES},
    )
    digests = np.unique(np.array([digest_number(clip.digest) for clip in heard], np.uint64))
    prints = np.unique(soundprints_of(heard, within(progress, 1, 1)), axis=0)
    return Classifier(manifest, scaler, fitted.graph, digests, prints), fitted.epochs

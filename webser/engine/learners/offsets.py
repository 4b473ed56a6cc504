"""The head for plain speech: each emotion is an offset from neutral, and all else is to be ignored.

Adding plain speech as more neutral clips would teach that whatever is unfamiliar is neutral. Here it
adds no class mean. It only shows in which directions voices, languages and microphones vary, so that
the head looks in the others, and how much evidence an emotion needs before it is named.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.errors import ExperimentError
from webser.engine.learners.affect import OUTPUTS, affect, places_of
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.learners.linear import (
    CALIBRATION_FOLDS,
    CHUNK_ROWS,
    brier_scores,
    chunked,
    class_means,
    solve_shrunk,
)
from webser.engine.progress import steps, within
from webser.engine.runtime.graph import Graph

_PLAIN_NEUTRAL = 0.92
"""The share of unheard plain speech that is to be called neutral, in each corpus of it."""
_LEAST_PLAIN_CLIPS = 100
"""A corpus with fewer is only counted with the others, as its share would be mostly chance."""
_FAMILIAR = 0.9
"""The share of plain speech that lies near enough to count as familiar."""
_PLAIN_VARIATION = 0.8
"""How much of what the head ignores comes from the plain speech, and not the labelled clips."""
_ENOUGH_PLAIN_ROWS = 500
"""Corpora of plain speech that have so many count equally: each is another kind of speech."""
_COPY_VARIATION = 0.4
"""How much the differences between a clip's altered copies count besides."""
_PLAIN_WEIGHT = 0.1
"""How much plain speech counts in setting confidence, beside the left-out corpora."""
_MILDER = 0.6
"""How much of an actor's evidence someone else may give for the same emotion."""
_SLOPES = np.geomspace(0.1, 4, 33)
_UNSURE_BELOW = 0.5
_LEAST_ROWS_PER_CLASS = 10


@dataclass(frozen=True)
class _Evidence:
    """How far features lie from neutral towards each emotion, in standard deviations."""

    neutral: Floats
    spread: Floats
    weights: Floats

    def __call__(self, features: Floats) -> Floats:
        return (features - self.neutral) @ self.weights


def _by_corpus(examples: Examples, rows: Ints, most: float = np.inf) -> tuple[list[Ints], Floats]:
    """Each corpus's rows and share.

    It counts by the square root of its size, so that small ones matter, and only up to `most` rows.
    """
    corpora = [rows[examples.corpora[rows] == name] for name in np.unique(examples.corpora[rows])]
    roots = np.sqrt([min(len(own), most) for own in corpora], dtype=np.float32)
    return corpora, roots / roots.sum()


def _class_means(train: Examples, rows: Ints, neutral: int, classes: int) -> Floats:
    """Neutral plus each class's offset.

    An offset is taken from the neutral clips of the same corpus, so that no corpus's microphone
    becomes part of an emotion.
    """
    corpora, shares = _by_corpus(train, rows)
    means = np.stack([class_means(train, own, classes) for own in corpora])
    has = np.stack([np.bincount(train.labels[own], minlength=classes) > 0 for own in corpora])
    usual = np.average(means[:, neutral], 0, shares * has[:, neutral])
    # A corpus without neutral clips can only be measured from the others'.
    offsets = means - np.where(has[:, neutral, None], means[:, neutral], usual)[:, None]
    counted = shares[:, None] * has
    return np.asarray(
        usual + np.einsum("ck,ckf->kf", counted / counted.sum(0), offsets), np.float32
    )


def _between_copies(train: Examples, rows: Ints, weight: float) -> Iterator[Floats]:
    """How one clip's rows differ, which is by room, noise, voice and words, and not by emotion."""
    is_pair = train.clips[rows[1:]] == train.clips[rows[:-1]]
    if pairs := np.count_nonzero(is_pair):
        for chunk in chunked(np.flatnonzero(is_pair)):
            yield (train[rows[chunk + 1]] - train[rows[chunk]]) * (weight / pairs) ** 0.5


def _evidence(given: FitInput, plain: Examples, rows: Ints, plain_rows: Ints) -> _Evidence:
    train, neutral = given.train, plain.labels[0]
    means, acted = _class_means(train, rows, neutral, given.classes), _by_corpus(train, rows)

    def residuals() -> Iterator[Floats]:
        """What is left once emotion is taken away."""
        for examples, corpora, part in (
            (train, acted, 1 - _PLAIN_VARIATION),
            (plain, _by_corpus(plain, plain_rows, _ENOUGH_PLAIN_ROWS), _PLAIN_VARIATION),
        ):
            for own, share in zip(*corpora, strict=True):
                for chunk in chunked(own):
                    yield (examples[chunk] - means[examples.labels[chunk]]) * (
                        part * share / len(own)
                    ) ** 0.5
        for own, share in zip(*acted, strict=True):
            yield from _between_copies(train, own, _COPY_VARIATION * share)

    spread = np.sqrt(np.sum([np.square(z).sum(0) for z in residuals()], 0) + np.float32(1e-10))
    offsets, shrinkage = ((means - means[neutral]) / spread).T, given.settings["shrinkage"]
    solved = solve_shrunk(
        (z / spread for z in residuals()), 2 * len(rows) + len(plain_rows), offsets, shrinkage
    )
    # Only an offset's direction is kept: other people show an emotion more or less than actors do.
    lengths = np.sqrt(shrinkage * (offsets * solved).sum(0).clip(1e-10))
    return _Evidence(means[neutral], spread, solved / lengths / spread[:, None])


def _needed(evidence: Floats, plain: Examples, rows: Ints) -> Floats:
    """The evidence that each class needs, from what these rows of plain speech give.

    It is set by the most expressive corpus, as it was recorded. Neutral needs none.
    """
    # A clip's first row comes from its unaltered excerpt.
    firsts, neutral = np.unique(plain.clips[rows], return_index=True)[1], plain.labels[0]
    strongest, corpora = np.delete(evidence[firsts], neutral, 1).max(1), plain.corpora[rows[firsts]]
    each = (strongest[corpora == name] for name in np.unique(corpora))
    parts = [strongest, *(part for part in each if len(part) >= _LEAST_PLAIN_CLIPS)]
    needed = max(np.quantile(part, _PLAIN_NEUTRAL) for part in parts)
    return np.where(np.arange(evidence.shape[1]) == neutral, 0, needed)


def _left_out_parts(given: FitInput) -> list[tuple[Ints, Ints]]:
    """Rows to fit on and rows to try: each corpus in turn or, failing that, some speakers."""
    train, unheard = given.train, given.train.unheard
    by_speaker = train.folds(CALIBRATION_FOLDS, given.seed)
    for part_of, least in ((train.corpora, _LEAST_ROWS_PER_CLASS), (by_speaker, 1)):
        parts = [
            (np.flatnonzero(part_of != part), np.flatnonzero(unheard & (part_of == part)))
            for part in np.unique(part_of[unheard])
            if np.bincount(train.labels[part_of != part], minlength=given.classes).min() >= least
        ]
        if parts:
            break
    return parts


def _thinned(rows: Ints) -> Ints:
    """Evenly spaced ones, few enough to hold in memory."""
    return rows[:: -(-len(rows) // CHUNK_ROWS)]


def _milder(evidence: Floats, labels: Ints, neutral: int) -> Floats:
    """The evidence that the same people would give if each emotion lay nearer to their neutral."""
    means = {label: evidence[labels == label].mean(0) for label in np.unique(labels)}
    usual = means.get(neutral, 0)
    shown = np.stack([means[label] - usual for label in labels])
    return np.asarray(evidence - (1 - _MILDER) * shown)


def _slopes(given: FitInput, plain: Examples, held_plain: NDArray[np.bool_]) -> tuple[float, float]:
    """The factors on too little evidence, and on more than enough, that suit unheard corpora.

    They differ because a faint emotion passes for neutral more easily than one emotion for another.
    """
    parts = _left_out_parts(given)
    margins, labels, weights = [], [], []
    for (rest, held), progress in steps(given.progress, parts):
        progress("Calibrating", 0)
        evidence = _evidence(given, plain, rest, np.flatnonzero(~held_plain))
        needed = _needed(evidence(plain[held_plain]), plain, np.flatnonzero(held_plain))
        tried = _thinned(held)
        acted, truth = evidence(given.train[tried]), given.train.labels[tried]
        for shown, label, weight in (
            (acted, truth, (1 - _PLAIN_WEIGHT) / 2),
            (_milder(acted, truth, plain.labels[0]), truth, (1 - _PLAIN_WEIGHT) / 2),
            (evidence(plain[held_plain]), plain.labels[held_plain], _PLAIN_WEIGHT),
        ):
            margins.append(shown - needed)
            labels.append(label)
            weights.append(np.full(len(label), weight / len(label)))
    if not parts:
        return 0.5, 1
    margin, label = np.concatenate(margins), np.concatenate(labels)
    weight_of = np.concatenate(weights)

    def loss(slopes: tuple[float, float]) -> float:
        return float(weight_of @ brier_scores(margin * np.where(margin < 0, *slopes), label))

    return min(combinations_with_replacement(_SLOPES.tolist(), 2), key=loss)


def deal_plain(plain: Examples, folds: int, seed: int, rows: Ints | None = None) -> Ints:
    """`Examples.folds`, of which there must be two."""
    fold_of = plain.folds(folds, seed, rows)
    if fold_of.max() < 2:
        raise ExperimentError(
            "There is too little plain speech. Give hundreds of clips, by many people."
        )
    return fold_of


def offsets(given: FitInput, plain: Examples, graph: Graph, features: str) -> Fitted:
    # Speech that the layers were tuned on is in no fold: it is always fitted to, and never tried.
    unheard, fold_of = np.flatnonzero(plain.unheard), np.zeros(len(plain), int)
    fold_of[unheard] = deal_plain(plain, CALIBRATION_FOLDS, given.seed, unheard)
    below, above = _slopes(
        replace(given, progress=within(given.progress, 0, 0.4)), plain, fold_of % 2 == 1
    )
    # One fit without each part of the plain speech tells how unheard speech fares. Their mean is served.
    fits, everything = [], np.arange(len(given.train))
    shown = np.zeros((len(plain), given.classes), np.float32)
    for fold, progress in steps(
        within(given.progress, 0.4, 1), np.unique(fold_of[unheard]).tolist()
    ):
        progress("Fitting", 0)
        fits.append(_evidence(given, plain, everything, np.flatnonzero(fold_of != fold)))
        shown[fold_of == fold] = fits[-1](plain[fold_of == fold])
    neutral, weights = fits[0].neutral, np.mean([fit.weights for fit in fits], 0)
    needed = _needed(shown[unheard], plain, unheard)
    bias = -neutral @ weights - needed
    scores = graph.op(
        "LeakyRelu", graph.op("Gemm", features, above * weights, above * bias), alpha=below / above
    )
    doubted = graph.op("Div", scores, _strangeness(graph, features, fits[0], plain))
    outputs = {"probabilities": graph.op("Softmax", doubted)}
    if (places := places_of(given.emotions)) is not None:
        acted = given.train[_thinned(everything)] @ weights + bias
        axes = affect(graph, features, (weights, bias), places, shown[unheard] - needed, acted)
        outputs |= zip(OUTPUTS, axes, strict=True)
    return Fitted(graph.serialise(*outputs.values()), tuple(outputs), unsure_below=_UNSURE_BELOW)


def _strangeness(graph: Graph, features: str, fit: _Evidence, plain: Examples) -> str:
    """1 for familiar speech, and growing beyond it. Dividing scores by it makes an answer unsure."""
    familiar = np.quantile(np.square((plain[:] - fit.neutral) / fit.spread).sum(1), _FAMILIAR)
    standard = graph.op(
        "Div", graph.op("Sub", features, fit.neutral), fit.spread * np.sqrt(familiar)
    )
    distance = graph.op("Max", graph.op("ReduceSumSquare", standard, axes=[1]), np.array(1.0))
    return graph.op("Mul", distance, distance)

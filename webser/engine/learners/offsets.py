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

_PLAIN_NEUTRAL = 0.91
"""The share of unheard plain speech that is to be called neutral."""
_FAMILIAR = 0.9
"""The share of plain speech that lies near enough to count as familiar."""
_PLAIN_VARIATION = 0.7
"""How much of what the head ignores comes from the plain speech, and not the labelled clips."""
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


def _by_corpus(examples: Examples, rows: Ints) -> tuple[list[Ints], Floats]:
    """Each corpus's rows and share. It counts by the square root of its size, so small ones matter."""
    corpora = [rows[examples.corpora[rows] == name] for name in np.unique(examples.corpora[rows])]
    roots = np.sqrt([len(own) for own in corpora], dtype=np.float32)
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


def _evidence(given: FitInput, plain: Examples, rows: Ints, plain_rows: Ints) -> _Evidence:
    train, neutral = given.train, plain.labels[0]
    means = _class_means(train, rows, neutral, given.classes)

    def residuals() -> Iterator[Floats]:
        """What is left once emotion is taken away."""
        sources = (train, rows, 1 - _PLAIN_VARIATION), (plain, plain_rows, _PLAIN_VARIATION)
        for examples, used, part in sources:
            for own, share in zip(*_by_corpus(examples, used), strict=True):
                for chunk in chunked(own):
                    yield (examples[chunk] - means[examples.labels[chunk]]) * (
                        part * share / len(own)
                    ) ** 0.5

    spread = np.sqrt(np.sum([np.square(z).sum(0) for z in residuals()], 0) + np.float32(1e-10))
    offsets, shrinkage = ((means - means[neutral]) / spread).T, given.settings["shrinkage"]
    solved = solve_shrunk(
        (z / spread for z in residuals()), len(rows) + len(plain_rows), offsets, shrinkage
    )
    # Only an offset's direction is kept: other people show an emotion more or less than actors do.
    lengths = np.sqrt(shrinkage * (offsets * solved).sum(0).clip(1e-10))
    return _Evidence(means[neutral], spread, solved / lengths / spread[:, None])


def _needed(evidence: Floats, neutral: int) -> Floats:
    """The evidence that each class needs, from that of unheard plain speech. Neutral needs none."""
    needed = np.quantile(np.delete(evidence, neutral, 1).max(1), _PLAIN_NEUTRAL)
    return np.where(np.arange(evidence.shape[1]) == neutral, 0, needed)


def _left_out_parts(given: FitInput, unheard: NDArray[np.bool_]) -> list[tuple[Ints, Ints]]:
    """Rows to fit on and rows to try: each corpus in turn or, failing that, some speakers."""
    train = given.train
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


def _slopes(
    given: FitInput, plain: Examples, held_plain: NDArray[np.bool_], unheard: NDArray[np.bool_]
) -> tuple[float, float]:
    """The factors on too little evidence, and on more than enough, that suit unheard corpora.

    They differ because a faint emotion passes for neutral more easily than one emotion for another.
    """
    parts = _left_out_parts(given, unheard)
    margins, labels, weights = [], [], []
    for (rest, held), progress in steps(given.progress, parts):
        progress("Calibrating", 0)
        evidence = _evidence(given, plain, rest, np.flatnonzero(~held_plain))
        needed = _needed(evidence(plain[held_plain]), plain.labels[0])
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


def deal_plain(plain: Examples, folds: int, seed: int) -> Ints:
    """`Examples.folds`, of which there must be two."""
    fold_of = plain.folds(folds, seed)
    if fold_of.max() < 2:
        raise ExperimentError(
            "There is too little plain speech. Give hundreds of clips, by many people."
        )
    return fold_of


def offsets(
    given: FitInput, plain: Examples, graph: Graph, features: str, unheard: NDArray[np.bool_]
) -> Fitted:
    fold_of = deal_plain(plain, CALIBRATION_FOLDS, given.seed)
    below, above = _slopes(
        replace(given, progress=within(given.progress, 0, 0.4)), plain, fold_of == 1, unheard
    )
    # One fit without each part of the plain speech tells how unheard speech fares. Their mean is served.
    fits, tried, everything = [], [], np.arange(len(given.train))
    for fold, progress in steps(within(given.progress, 0.4, 1), np.unique(fold_of).tolist()):
        progress("Fitting", 0)
        fits.append(_evidence(given, plain, everything, np.flatnonzero(fold_of != fold)))
        tried.append(fits[-1](plain[fold_of == fold]))
    neutral, weights = fits[0].neutral, np.mean([fit.weights for fit in fits], 0)
    needed = _needed(np.concatenate(tried), plain.labels[0])
    bias = -neutral @ weights - needed
    scores = graph.op(
        "LeakyRelu", graph.op("Gemm", features, above * weights, above * bias), alpha=below / above
    )
    doubted = graph.op("Div", scores, _strangeness(graph, features, fits[0], plain))
    outputs = {"probabilities": graph.op("Softmax", doubted)}
    if (places := places_of(given.emotions)) is not None:
        acted = given.train[_thinned(everything)] @ weights + bias
        axes = affect(
            graph, features, (weights, bias), places, np.concatenate(tried) - needed, acted
        )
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

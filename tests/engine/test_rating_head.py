"""The head for ratings, on made-up features whose truth is known."""

from dataclasses import replace

import numpy as np

from webser.engine.features.scaling import Scaler
from webser.engine.learners.base import Examples, FitInput
from webser.engine.learners.heads import frozen
from webser.engine.progress import silent
from webser.engine.runtime.sessions import Network

NAMES = ("sad", "neutral", "happy", "angry")
PLACES = np.array([[-4, -4], [-4, 4], [4, -4], [4, 4]])


def speech(seed, count=600):
    """Its first rating follows a feature. Its second follows the class, in a way that no line can."""
    rng, rows = np.random.default_rng(seed), np.arange(count)
    labels, features = rows % 4, rng.normal(size=(count, 12))
    features[:, :2] += PLACES[labels]
    ratings = np.column_stack([3 + features[:, 2], np.array([1, 5, 5, 1])[labels]])
    return Examples(
        features.astype("f"),
        labels,
        (rows % 9).tolist(),
        np.array(["corpus"] * count),
        rows,
        Scaler({}),
        ratings=ratings.astype("f"),
    )


def correlations(train):
    given = FitInput(train, None, None, 4, None, {"shrinkage": 0.5}, 0, silent, print, None, NAMES)
    tried = speech(1)
    estimates = Network(frozen(given).graph)(tried.features)[-1]
    return [np.corrcoef(a, b)[0, 1] for a, b in zip(estimates.T, tried.ratings.T, strict=True)]


def test_a_rating_is_learnt_from_a_feature_or_by_way_of_the_classes():
    assert min(correlations(speech(0))) > 0.9


def test_altered_copies_that_no_longer_deserve_their_rating_are_left_out():
    train, altered = speech(0, 1_500), np.arange(1_500) % 5 > 0
    train.features[altered, 2:4] = train.features[altered][:, [3, 2]]
    assert correlations(train)[0] < 0.5
    assert correlations(replace(train, altered=altered))[0] > 0.9

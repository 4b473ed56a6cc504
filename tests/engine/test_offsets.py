"""The head for plain speech, on made-up features whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from webser.engine.features.scaling import Scaler
from webser.engine.learners.base import Examples, FitInput
from webser.engine.learners.heads import frozen
from webser.engine.progress import silent
from webser.engine.runtime.sessions import Network

WIDTH, NAMES = 40, ("neutral", "happy", "sad")
EMOTIONS = np.zeros((3, WIDTH))
EMOTIONS[[1, 2], [0, 1]] = 6
EMOTIONS[[1, 2], [2, 3]] = 3
"""Each emotion shows in a feature of its own, and also in one in which microphones differ."""


def speech(labels, corpus, seed, microphone=0):
    rng = np.random.default_rng(seed)
    features = EMOTIONS[labels] + rng.normal(size=(len(labels), WIDTH))
    features[:, 2:8] += microphone
    rows = np.arange(len(labels))
    return Examples(
        features.astype("f"),
        labels,
        [(corpus, n % 11) for n in rows],
        np.array([corpus] * len(rows)),
        rows,
        Scaler({}),
    )


def everyday(count, seed):
    microphones = np.random.default_rng([seed, 1]).normal(scale=8, size=(count, 6))
    return speech(np.zeros(count, int), "plain", seed, microphones)


def fitted(corpora, plain):
    train = Examples(
        *(np.concatenate([getattr(c, part) for c in corpora]) for part in ("features", "labels")),
        [group for c in corpora for group in c.groups],
        *(np.concatenate([getattr(c, part) for c in corpora]) for part in ("corpora", "clips")),
        Scaler({}),
    )
    made = frozen(
        FitInput(train, None, plain, 3, None, {"shrinkage": 0.05}, 0, silent, print, None, NAMES)
    )
    network = Network(made.graph)
    return lambda features: network(features)[0], made.unsure_below


ACTED = np.arange(600) % 3
STUDIO = speech(ACTED, "studio", 1)
ELSEWHERE = speech(ACTED, "elsewhere", 3, microphone=[7, -7, 7, 0, 0, 0])


def test_plain_speech_stays_neutral_and_emotion_is_still_found_with_another_microphone():
    shares = {}
    for name, plain in {"without": None, "with": everyday(800, 2)}.items():
        head, _ = fitted([STUDIO], plain)
        shares[name] = [
            np.mean(head(each.features).argmax(1) == each.labels)
            for each in (everyday(2_000, 4), ELSEWHERE)
        ]
    assert max(shares["without"]) < 0.8
    assert shares["with"][0] == pytest.approx(0.92, abs=0.03)
    assert shares["with"][1] > 0.93


def test_a_corpus_that_favours_one_emotion_does_not_lend_it_its_microphone():
    lopsided = speech(np.array([0] * 20 + [1] * 580), "lopsided", 5)
    lopsided.features[:, 20] += 10
    head, _ = fitted([STUDIO, lopsided], everyday(800, 2))
    assert np.mean(head(lopsided.features[:20]).argmax(1) == 0) > 0.7


def test_speech_unlike_any_that_it_has_heard_is_unsure():
    head, unsure_below = fitted([STUDIO, ELSEWHERE], everyday(800, 2))
    emotional = STUDIO.features[ACTED > 0]
    strange = emotional.copy()
    strange[:, 10:] += np.random.default_rng(0).normal(scale=5, size=strange[:, 10:].shape)
    assert np.mean(head(emotional).max(1) < unsure_below) < 0.05
    assert np.mean(head(strange).max(1) < unsure_below) > 0.95


def test_the_most_expressive_plain_corpus_stays_neutral_too():
    def read_aloud(count, seed):
        plain = everyday(count, seed)
        lively = np.arange(count) % 5 == 0
        plain.features[lively, :2] *= 2
        return replace(plain, corpora=np.where(lively, "books", "plain"))

    head, _ = fitted([STUDIO], read_aloud(2_000, 2))
    tried = read_aloud(5_000, 4)
    assert np.mean(head(tried.features[::5]).argmax(1) == 0) == pytest.approx(0.92, abs=0.03)


def test_plain_speech_that_the_layers_have_heard_does_not_lower_the_threshold():
    plain, heard = everyday(1_600, 2), np.arange(1_600) % 2 == 0
    plain.features[heard, :2] = 0
    head, _ = fitted([STUDIO], replace(plain, heard=heard))
    assert np.mean(head(everyday(2_000, 4).features).argmax(1) == 0) == pytest.approx(
        0.92, abs=0.03
    )

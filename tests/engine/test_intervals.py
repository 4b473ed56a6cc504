"""Simulated tests, whose true scores are known, show how often the intervals hold them."""

import numpy as np
import pytest
from scipy.special import expit

from webser.engine.experiments import agreement, metrics

TRIALS, CLASSES = 400, 4


def speakers_clips(rng, speakers, *, even=True):
    sizes = np.full(speakers, 60) if even else rng.integers(5, 30, speakers) * CLASSES
    who = np.repeat(np.arange(speakers), sizes)
    return who, who.astype(str).tolist(), np.arange(len(who)) % CLASSES


def answers(rng, truth, skill):
    return np.where(rng.random(len(truth)) < skill, truth, (truth + 1) % CLASSES)


def scored(truth, said, names):
    probabilities = np.eye(CLASSES, dtype="f")[said]
    return metrics.score("abcd", truth, probabilities, speakers=names, sexes=[""] * len(names))


@pytest.mark.parametrize(
    ("speakers", "even"), [(2, True), (3, True), (4, True), (10, True), (24, True), (6, False)]
)
def test_intervals_cover_the_true_score_and_equal_models_rarely_differ(speakers, even):
    """Speakers' accuracies spread by about 12 points, as RAVDESS's do, and differ between models."""
    rng, covered, clear = np.random.default_rng(speakers), 0, 0
    true_uar = expit(rng.normal(0.8, 0.6, 10**6)).mean()
    for _ in range(TRIALS):
        who, names, truth = speakers_clips(rng, speakers, even=even)
        skills = expit(
            rng.normal(0.8, 0.6 / 2**0.5, speakers) + rng.normal(0, 0.6 / 2**0.5, (2, speakers))
        )
        first, second = (answers(rng, truth, skill[who]) for skill in skills)
        low, high = scored(truth, first, names)["uar_interval"]
        covered += low <= true_uar <= high
        clear += metrics.paired_difference(truth, first, second, names)["clear"]
    assert 0.92 <= covered / TRIALS <= 0.98
    assert clear / TRIALS <= 0.07


def test_the_interval_of_concordance_covers_its_true_value():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(TRIALS // 2):
        who, names, _ = speakers_clips(rng, 10)
        rated = rng.normal(size=len(who))
        estimated = rated + rng.normal(0, 0.5, 10)[who] + rng.normal(0, 0.5, len(who))
        low, high = agreement.score(rated, estimated, speakers=names, sexes=names)["ccc_interval"]
        covered += low <= 2 / 2.5 <= high
    # Speakers' biases enter as squares, which are skewed, so it covers a little less than 95%.
    assert 0.88 <= covered / (TRIALS // 2) <= 0.98


def test_one_clip_without_a_speaker_leaves_the_interval_by_speaker():
    rng = np.random.default_rng(0)
    who, names, truth = speakers_clips(rng, 6)
    said = answers(rng, truth, np.linspace(0.4, 0.95, 6)[who])
    whole, but_one, unnamed = (
        scored(truth, said, each) for each in (names, ["", *names[1:]], [""] * len(names))
    )
    assert but_one["uar_interval"] == pytest.approx(whole["uar_interval"], abs=0.01)
    assert (but_one["interval_by"], unnamed["interval_by"]) == ("speakers", "clips")
    assert np.ptp(unnamed["uar_interval"]) < np.ptp(whole["uar_interval"]) / 3


def test_a_perfect_score_on_few_clips_is_not_certain():
    truth = np.arange(20) % CLASSES
    low, high = scored(truth, truth, list("ab" * 10))["uar_interval"]
    assert (low, high) == pytest.approx((0.84, 1), abs=0.01)


def test_agreement_equals_its_definitions_on_any_scale():
    rng = np.random.default_rng(0)
    rated = 1e6 + rng.normal(size=50)
    estimated, names = rated + 0.3 + rng.normal(size=50), list("ab" * 25)
    scores = agreement.score(rated, estimated, speakers=names, sexes=names)
    covariance, gap = np.cov(rated, estimated, bias=True), rated.mean() - estimated.mean()
    assert scores["ccc"] == pytest.approx(2 * covariance[0, 1] / (covariance.trace() + gap**2))
    assert scores["correlation"] == pytest.approx(np.corrcoef(rated, estimated)[0, 1])
    assert scores["mean_error"] == pytest.approx(np.abs(rated - estimated).mean())
    flat = agreement.score(rated, np.full(50, 3.0), speakers=names, sexes=names)
    assert (flat["ccc"], flat["correlation"]) == pytest.approx((0, 0), abs=1e-3)

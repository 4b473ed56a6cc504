import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from webser.engine.experiments.metrics import (
    calibration_error,
    paired_difference,
    score,
    unsure_threshold,
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from("xyz")),
        min_size=1,
        max_size=50,
    )
)
def test_scores_equal_scikit_learns(rows):
    truth, predicted, speakers = map(np.array, zip(*rows, strict=True))
    scores = score(
        "abcd",
        truth,
        np.eye(4, dtype="f")[predicted],
        speakers=list(speakers),
        sexes=[""] * len(rows),
    )
    assert scores["accuracy"] == pytest.approx(reference.accuracy_score(truth, predicted))
    assert scores["uar"] == pytest.approx(reference.balanced_accuracy_score(truth, predicted))
    assert scores["macro_f1"] == pytest.approx(
        reference.f1_score(truth, predicted, average="macro", labels=np.unique(truth))
    )
    assert (
        scores["confusion"]
        == reference.confusion_matrix(truth, predicted, labels=range(4)).tolist()
    )
    assert sum(row["clips"] for row in scores["speakers"]) == len(rows)


def test_intervals_are_by_speakers_rather_than_clips():
    truth, speakers = np.arange(1_000) % 2, [str(at // 100) for at in range(1_000)]
    answers = np.eye(2, dtype="f")[np.where(np.arange(1_000) < 500, truth, 1 - truth)]
    low, high = score("ab", truth, answers, speakers=speakers, sexes=speakers)["uar_interval"]
    # Five speakers right and five wrong. By clip, the interval would be 0.47 to 0.53.
    assert (low, high) == pytest.approx((0.12, 0.88), abs=0.01)


def test_the_paired_test_tells_a_difference_from_noise():
    rng = np.random.default_rng(0)
    truth, speakers = rng.choice(["a", "b"], 600), [str(at % 20) for at in range(600)]
    weak, also_weak, strong = (
        np.where(rng.random(600) < skill, truth, "c") for skill in (0.6, 0.6, 0.8)
    )
    assert not paired_difference(truth, weak, also_weak, speakers)["clear"]
    better = paired_difference(truth, weak, strong, speakers)
    assert better["clear"]
    assert better["difference"] == pytest.approx(0.2, abs=0.06)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.full(10, 0.9, "f"), np.arange(10) < 6) == pytest.approx(0.3)


def test_unsure_covers_the_confidences_at_which_answers_were_mostly_wrong():
    confidence = np.linspace(0.5, 1, 101, dtype="f")
    probabilities = np.column_stack([confidence, 1 - confidence])
    assert unsure_threshold((confidence < 0.549).astype(int), probabilities) == pytest.approx(
        0.5975
    )
    assert unsure_threshold(np.zeros(101, int), probabilities) == 0


@given(
    st.lists(st.tuples(st.sampled_from([0.5, 0.6, 1.0]), st.booleans()), min_size=1, max_size=40)
)
def test_ties_never_make_more_than_a_quarter_of_the_answers_unsure(answers):
    confidence, wrong = map(np.array, zip(*answers, strict=True))
    probabilities = np.column_stack([confidence, 1 - confidence]).astype("f")
    unsure = probabilities.max(1) < unsure_threshold(wrong.astype(int), probabilities)
    assert unsure.mean() <= 0.25
    assert 2 * wrong[unsure].sum() >= unsure.sum()

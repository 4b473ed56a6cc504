import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tests import needs, sounds
from webser.engine.errors import ExperimentError
from webser.engine.experiments.training import Plan, train
from webser.engine.features.scaling import Scaler
from webser.engine.learners import linear
from webser.engine.learners.base import Examples
from webser.engine.model import model_file
from webser.engine.recipes import RECIPES
from webser.engine.runtime.sessions import open_session

QUICK = {
    "epochs": 2,
    "patience": 0,
    "augment": False,
    "robust": False,
    "image_size": 64,
    "batch_size": 8,
}


def quick_plan(name, **changes):
    recipe = RECIPES[name]
    settings = recipe.resolve(
        {k: v for k, v in QUICK.items() if k in recipe.defaults} | changes, cpu_preset=True
    )
    needs.weights(recipe.front_end(settings))
    return Plan(recipe, settings)


@pytest.fixture
def exports(monkeypatch):
    """Every Keras model that is exported, beside its graph."""
    from webser.engine.learners import fitting

    seen, export = [], fitting.to_onnx
    monkeypatch.setattr(
        fitting, "to_onnx", lambda model, example: seen.append(model) or export(model, example)
    )
    return seen


@pytest.mark.parametrize(
    ("name", "changes"), [*((name, {}) for name in RECIPES), ("resnet18", {"frozen_blocks": 0})]
)
def test_every_recipe_trains_saves_loads_and_predicts(name, changes, toy_clips, tmp_path, exports):
    trained, _ = train(quick_plan(name, **changes), toy_clips)
    model_file.save(trained, tmp_path / "a.webser")
    loaded, samples = model_file.load(tmp_path / "a.webser"), sounds.hum(220, seed=99)
    answer = loaded.predict(samples)
    assert answer == trained.predict(samples)
    assert list(answer.probabilities) == ["neutral", "happy", "sad"]
    assert sum(answer.probabilities.values()) == pytest.approx(1, abs=1e-4)
    if "epochs" in RECIPES[name].defaults:
        # Frozen blocks are exported first, unless an earlier test has built them.
        network = exports[-1]
        scaled = loaded.scaler(loaded.pipeline(samples)[None])
        assert list(answer.probabilities.values()) == pytest.approx(
            np.asarray(network(scaled))[0], abs=1e-3
        )
    elif name != "dummy":
        assert answer.emotion == "happy"


def test_a_network_learns_and_the_same_seed_gives_the_same_one(toy_clips):
    plan = quick_plan("cnn1d", epochs=12, patience=12)
    first, second = (train(plan, toy_clips)[0].predict(sounds.hum(330, seed=99)) for _ in range(2))
    assert first.emotion == "sad"
    assert first == second


def test_an_interrupted_fit_resumes_from_its_checkpoint(toy_clips, tmp_path, monkeypatch):
    monkeypatch.setattr("webser.engine.learners.fitting._CHECKPOINT_SECONDS", 0)
    plan, whole, stages = quick_plan("pca-dnn", epochs=6), [], []

    def die_in_epoch_four(stage, _):
        if stage.startswith("Epoch 4"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan, toy_clips, progress=die_in_epoch_four, checkpoint=tmp_path)
    resumed, _ = train(
        plan,
        toy_clips,
        progress=lambda s, _: stages.append(s),
        on_epoch=whole.append,
        checkpoint=tmp_path,
    )
    assert next(stage for stage in stages if stage.startswith("Epoch")) == "Epoch 4 of 6"
    assert [epoch["epoch"] for epoch in whole] == [1, 2, 3, 4, 5, 6]
    unbroken, _ = train(plan, toy_clips)
    assert resumed.predict(sounds.hum()).probabilities == pytest.approx(
        unbroken.predict(sounds.hum()).probabilities, abs=1e-5
    )


def test_a_loss_that_is_not_a_number_is_a_clear_failure(toy_clips, monkeypatch):
    monkeypatch.setattr(
        Scaler, "__call__", lambda _, features: np.full((len(features), 4), np.inf, "f")
    )
    monkeypatch.setattr("webser.engine.experiments.training.fit_scaler", lambda *_: Scaler({}))
    with pytest.raises(ExperimentError, match="diverged"):
        train(quick_plan("pca-dnn"), toy_clips)


@pytest.mark.parametrize(("rows", "width"), [(60, 200), (300, 20)])
def test_both_ways_of_solving_lda_equal_scikit_learn(rows, width):
    rng, labels = np.random.default_rng(0), np.arange(rows) % 3
    features = (rng.normal(size=(rows, width)) + rng.normal(size=(3, width))[labels]).astype("f")
    standard = (features - features.mean(0)) / features.std(0)

    class Shrunk:
        def fit(self, x):
            self.covariance_ = 0.2 * np.cov(x.T, bias=True) + 0.8 * np.eye(width)

    expected = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=Shrunk()).fit(
        standard, labels
    )
    weights, bias = linear.discriminant(
        Examples(features, labels, [], Scaler({})), np.arange(rows), 0.8
    )
    served = open_session(linear.linear_graph(weights / 50, bias / 50)).run(
        None, {"input": features}
    )[0]
    scores = np.exp(expected.decision_function(standard) * 0.8 / 50)
    assert served == pytest.approx(scores / scores.sum(1, keepdims=True), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"colour": 1}, "no setting “colour”"),
        ({"epochs": "many"}, "whole number from 1"),
        ({"learning_rate": "nan"}, "a number"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(ExperimentError, match=message):
        RECIPES["cnn1d"].resolve(changes)

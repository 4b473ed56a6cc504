import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tests import needs, sounds
from webser.engine.errors import ExperimentError
from webser.engine.experiments.evaluation import evaluate
from webser.engine.experiments.training import Plan, train
from webser.engine.features.rows import Rows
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
    "altered_copies": 0,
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


LEARNING = {
    "cnn1d": {"epochs": 8},
    "cnn2d": {"epochs": 6},
    "praat-ffnn": {"epochs": 12},
    "pca-dnn": {"epochs": 25},
    "vgg16": {"epochs": 8},
    "resnet18": {"epochs": 8},
}
"""The networks, with settings under which they learn the toy corpus."""


@pytest.fixture
def exports(monkeypatch):
    """Every Keras model that is exported."""
    from webser.engine.learners import fitting

    seen, export = [], fitting.to_onnx
    monkeypatch.setattr(
        fitting, "to_onnx", lambda model, example: seen.append(model) or export(model, example)
    )
    return seen


def learnt(plan, clips, tmp_path):
    """A model that has been trained, saved and loaded, and that tells new hums apart."""
    trained, _ = train(plan, clips)
    model_file.save(trained, tmp_path / "a.webser")
    loaded = model_file.load(tmp_path / "a.webser")
    hums = [sounds.hum(hertz, seed=99) for hertz in sounds.PITCHES.values()]
    answers = [loaded.predict(hum) for hum in hums]
    assert answers == [trained.predict(hum) for hum in hums]
    assert list(answers[0].probabilities) == list(sounds.PITCHES)
    expected = ["neutral"] * 3 if plan.recipe.name == "dummy" else list(sounds.PITCHES)
    assert [answer.emotion for answer in answers] == expected
    together = loaded.probabilities(Rows.of_clips(loaded.pipeline, [[hum] for hum in hums]))
    assert together == pytest.approx(
        np.array([list(a.probabilities.values()) for a in answers]), abs=1e-5
    )
    return loaded


@pytest.mark.parametrize(
    "name", [name for name in RECIPES if "epochs" not in RECIPES[name].defaults]
)
def test_every_quick_recipe_learns_saves_and_loads(name, toy_clips, tmp_path):
    learnt(quick_plan(name), toy_clips[::2] if "whisper" in name else toy_clips, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        *(
            (name, {})
            for name in RECIPES
            if "epochs" in RECIPES[name].defaults and name != "whisper-tuned"
        ),
        ("resnet18", {"frozen_blocks": 0, "blocks": 5}),
    ],
)
def test_every_network_learns_and_is_served_as_keras_runs_it(
    name, changes, toy_clips, tmp_path, exports
):
    model = learnt(quick_plan(name, **LEARNING[name] | changes), toy_clips, tmp_path)
    between = sounds.hum(160, seed=99)
    in_keras = np.asarray(exports[-1](model.scaler(model.pipeline(between)[None])))[0]
    assert list(model.predict(between).probabilities.values()) == pytest.approx(in_keras, abs=1e-3)


@pytest.mark.slow
def test_tuned_layers_learn_and_are_served_as_keras_runs_them(toy_clips, tmp_path, monkeypatch):
    from webser.engine.learners import tuning
    from webser.engine.runtime.tensorflow_setup import keras

    networks, train_network = [], tuning.train_network
    monkeypatch.setattr(
        tuning,
        "train_network",
        lambda *given: networks.append(train_network(*given)) or networks[-1],
    )
    plan = quick_plan("whisper-tuned", epochs=3, batch_size=6, learning_rate=3e-3, kept_change=1)
    model = learnt(plan, toy_clips, tmp_path)
    network = networks[0][0]
    losses = network.history.history["loss"]
    assert losses[-1] < losses[0] / 2

    frames = model.pipeline(sounds.hum(seconds=2))[:36].astype("f")
    in_keras = np.asarray(keras.Model(network.input, network.layers[-3].input)(frames[None]))
    served = model.embeddings(Rows(np.fromiter([frames], object), np.zeros(1, int), np.ones(1)))
    untuned = RECIPES["whisper"].front_end({})
    needs.weights(untuned)
    before = untuned(model.pipeline.conditioning(sounds.hum(seconds=2), 16_000), 16_000)
    assert np.linalg.norm(served - in_keras) < 0.35 * np.linalg.norm(before - in_keras)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_network(toy_clips):
    plan = quick_plan("pca-dnn", epochs=4, patience=4)
    first, second = (train(plan, toy_clips)[0].predict(sounds.hum(330, seed=99)) for _ in range(2))
    assert first == second


@pytest.mark.slow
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


@pytest.mark.slow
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
        Examples(features, labels, [], labels, labels, Scaler({})), np.arange(rows), 0.8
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


@pytest.mark.slow
@pytest.mark.parametrize("patience", [0, 8])
def test_a_short_training_gives_a_model_that_matches_its_curve(toy_clips, patience):
    """At the paper's low learning rate, running averages of batch statistics lag furthest."""
    plan = quick_plan("cnn1d", epochs=8, learning_rate=5e-5, one_cycle=False, patience=patience)
    curve = []
    model, epoch = train(plan, toy_clips, on_epoch=curve.append)
    served = evaluate(model, toy_clips).scores()["accuracy"]
    assert served >= max(0.8, curve[epoch - 1]["accuracy"] - 0.1)


@pytest.mark.slow
def test_without_tuned_convolutions_only_normalisation_and_the_head_learn(toy_clips, exports):
    train(quick_plan("resnet18", blocks=4, frozen_blocks=3, tune_convolutions=False), toy_clips)
    learning = [type(layer).__name__ for layer in exports[-1].layers if layer.trainable_weights]
    assert set(learning) == {"BatchNormalization", "Dense"}
    assert learning.count("BatchNormalization") == 5 + 2

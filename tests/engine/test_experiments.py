from dataclasses import replace

import numpy as np
import pytest

from tests import needs, sounds
from tests.engine.test_recipes import quick_plan
from webser.engine.corpora.survey import survey
from webser.engine.data.protocols import keep_emotions, partition
from webser.engine.data.speakers import Speaker
from webser.engine.errors import ExperimentError
from webser.engine.experiments.evaluation import evaluate
from webser.engine.experiments.experiment import Experiment
from webser.engine.experiments.personal import teach
from webser.engine.experiments.training import Plan, train
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio


def test_a_run_scores_every_clip_once_and_refits_on_all(toy_clips):
    outcome = Experiment(quick_plan("forest"), partition(toy_clips, folds=2), ["telephone"]).run()
    assert {stress: tested.scores()["clips"] for stress, tested in outcome.held_out.items()} == {
        "": 24,
        "telephone": 24,
    }
    assert outcome.held_out[""].scores()["uar"] > 0.9
    assert outcome.classifier.manifest.clips == 24


def test_a_tree_is_not_unsure_of_every_answer(toy_clips):
    swapped = {
        ("01", "happy"): "happy",
        ("01", "sad"): "sad",
        ("02", "happy"): "sad",
        ("02", "sad"): "happy",
    }
    muddled = [
        replace(c, emotion=e) for c in toy_clips if (e := swapped.get((c.speaker_name, c.emotion)))
    ]
    outcome = Experiment(quick_plan("tree"), partition(muddled, folds=2)).run()
    assert outcome.held_out[""].scores()["accuracy"] <= 0.5
    assert not outcome.classifier.predict(sounds.hum()).unsure


def test_the_order_of_the_emotions_does_not_matter(toy_clips):
    forward, reverse = (
        train(quick_plan("mlp"), keep_emotions(toy_clips, order))[0].predict(sounds.hum(170))
        for order in (["happy", "neutral"], ["Neutral", "happiness"])
    )
    assert forward == reverse


def test_random_labels_score_at_chance_despite_augmentation(tmp_path):
    """Each clip is easy to recognise, so a copy that leaked across the split would give its label away."""
    rng = np.random.default_rng(0)
    for n in range(80):
        sounds.write(
            tmp_path / rng.choice(["sad", "happy"]) / f"{n}.wav", sounds.hum(90 * 1.03**n, 0.5, n)
        )
    clips, plan = sounds.clips_of(tmp_path, tmp_path / ".store"), quick_plan("forest")
    augmented = Plan(plan.recipe, {"augment": True})
    assert (
        0.3
        < Experiment(augmented, partition(clips, folds=2), refit=False)
        .run()
        .held_out[""]
        .scores()["uar"]
        < 0.7
    )
    assert evaluate(train(augmented, clips)[0], clips).scores()["uar"] > 0.95


@pytest.mark.parametrize("changed", ["labels", "audio"])
@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("praat-knn", {"augment": True}),
        ("mlp", {}),
        pytest.param("pca-dnn", {"epochs": 8, "patience": 2}, marks=pytest.mark.slow),
    ],
)
def test_other_test_clips_leave_the_model_as_it_was(toy_clips, tmp_path, recipe, settings, changed):
    plan, made = quick_plan(recipe, **settings), partition(toy_clips[::2], folds=4)
    made = replace(made, splits={1: made.splits[1]})
    clips, test = list(made.clips), made.splits[1].test
    for at, emotion in zip(test, np.roll([clips[at].emotion for at in test], 1), strict=True):
        other = sounds.write(tmp_path / f"{at}.wav", sounds.hum(700, seconds=2, seed=at))
        changes = {
            "labels": {"emotion": str(emotion)},
            "audio": {"path": other, "digest": f"{at:032x}"},
        }
        clips[at] = replace(clips[at], **changes[changed])
    models, scores = [], []
    for work, each in ((tmp_path / "first", made.clips), (tmp_path / "second", clips)):
        tested = (
            Experiment(plan, replace(made, clips=each), refit=False, work=work).run().held_out[""]
        )
        scores.append(tested.probabilities[range(len(test)), tested.truth].tolist())
        model = model_file.read(next(work.glob("*/*.webser")))
        models.append(model.predict(sounds.hum(160)))
    assert scores[0] != scores[1]
    assert models[0] == models[1]


def test_a_checkpoint_is_not_reused_once_the_training_clips_have_changed(toy_clips, tmp_path):
    for clips in (toy_clips, toy_clips, toy_clips[1:]):
        final = (
            Experiment(quick_plan("tree"), partition(clips, "corpus"), work=tmp_path)
            .run()
            .classifier
        )
        assert final.manifest.clips == len(clips)
    assert len(list(tmp_path.iterdir())) == 2


def test_an_unvoiced_clip_is_named_and_the_run_finishes(tmp_path):
    root = sounds.write_corpus(tmp_path / "corpus")
    sounds.write(root / "03-01-04-01-01-09-01.wav", sounds.silence(1))
    outcome = Experiment(
        quick_plan("praat-knn"), partition(sounds.clips_of(root, tmp_path / "store"))
    ).run()
    assert "03-01-04-01-01-09-01.wav" in outcome.notes[0]
    assert np.isfinite(outcome.held_out[""].probabilities).all()


def test_a_test_says_what_kind_it_is(toy_clips):
    def moved(clips, origin, name=None):
        return [
            replace(c, origin=origin, speaker=Speaker(origin=origin, name=name or c.speaker_name))
            for c in clips
        ]

    model, _ = train(
        quick_plan("tree"), [c for c in toy_clips if c.speaker_name != "04" and c.emotion != "sad"]
    )
    new = [clip for clip in toy_clips if clip.speaker_name == "04"]
    tested = evaluate(model, moved(new, "other"))
    assert (tested.protocol, tested.left_out, len(tested.clips)) == ("corpus", {"sad": 2}, 4)
    assert not tested.notes
    namesakes = evaluate(model, moved(new, "other", "1"))
    assert namesakes.protocol == "seen"
    assert "people of the same names" in namesakes.notes[0]
    assert evaluate(model, moved(new, "emodb", "01")).protocol == "corpus"
    assert evaluate(model, new).protocol == "speakers"
    assert evaluate(model, moved(toy_clips, "emodb")).protocol == "seen"
    with pytest.raises(ExperimentError, match="none of the model's emotions"):
        evaluate(model, [clip for clip in new if clip.emotion == "sad"])


def test_starter_learns_a_new_voice_from_two_takes_per_emotion(starter, tmp_path):
    root = needs.data("corpora/tess")
    entries = [
        entry
        for entry in survey(root).entries
        if entry.speaker == "YAF" and entry.emotion in starter.labels
    ][::25]
    takes = [(entry.emotion, read_audio(root / entry.file)) for entry in entries]
    personal, scores = teach(starter, takes[0::8] + takes[1::8])
    model_file.save(personal, tmp_path / "mine.webser")
    others = [take for at, take in enumerate(takes) if at % 8 > 1]
    before, after = (
        np.mean([model.predict(samples).emotion == emotion for emotion, samples in others])
        for model in (starter, model_file.load(tmp_path / "mine.webser"))
    )
    assert after > max(0.8, before)
    assert scores["takes"] == 12
    assert scores["after"] > scores["before"]

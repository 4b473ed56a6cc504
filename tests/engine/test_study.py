"""Designs carried out whole: splits, seeds, grids, noise, copies, and training from Python."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests import needs, sounds
from webser import engine
from webser.engine.data.fold_file import read_fold_file
from webser.engine.data.speakers import Speaker
from webser.engine.errors import ExperimentError
from webser.engine.experiments import evaluation, training
from webser.engine.experiments.design import Design
from webser.engine.experiments.personal import teach
from webser.engine.experiments.study import Study
from webser.engine.sound.audio import read_audio

PARTS = {"01": "train", "02": "train", "03": "dev", "04": "test"}


@pytest.fixture
def official(toy_clips):
    return [replace(clip, split=PARTS[clip.speaker_name]) for clip in toy_clips]


def mislabelled(clips, speaker):
    wrong = {"neutral": "happy", "happy": "sad", "sad": "neutral"}
    return [replace(c, emotion=wrong[c.emotion]) if c.speaker_name == speaker else c for c in clips]


def run(clips, work, recipe="tree", **design):
    return Study(Design(recipe=recipe, **design), clips).run(work)


def test_a_sheet_of_train_dev_and_test_scores_test_alone(toy_clips, tmp_path):
    sheet = "speaker,split\n01,Train\n02,train\n03,Validation\n04,test\n"
    found = run(toy_clips, tmp_path, fold_file=read_fold_file("f.csv", sheet.encode()))
    assert {clip.speaker_name for each in found.tests for clip in each.test.clips} == {"04"}
    assert [speaker.name for speaker in found.model.manifest.speakers] == ["01", "02"]


def test_an_official_split_chooses_on_dev_and_never_on_test(official, tmp_path):
    design = {"protocol": "official", "settings": {"neighbours": [12, 1], "augment": False}}
    plain, wrong_test, wrong_dev = (
        run(mislabelled(official, speaker), tmp_path, "praat-knn", **design)
        for speaker in ("", "04", "03")
    )
    assert plain.model.manifest.settings["neighbours"] == 1
    assert {each["settings"]: each["chosen"] for each in plain.choices} == {
        "neighbours=12": 0,
        "neighbours=1": 1,
    }
    assert (wrong_test.choices, wrong_test.model.head) == (plain.choices, plain.model.head)
    assert wrong_test.scores[0]["uar"] < 0.5 < plain.scores[0]["uar"]
    assert wrong_dev.choices != plain.choices
    kinds = [
        evaluation.evaluate(plain.model, [c for c in official if c.split == part]).protocol
        for part in ("train", "dev", "test")
    ]
    assert (plain.scores[0]["protocol"], kinds) == ("official", ["seen", "seen", "speakers"])


def test_an_official_split_must_exist(toy_clips):
    with pytest.raises(ExperimentError, match="needs a train part"):
        Study(Design(recipe="tree", protocol="official"), toy_clips)


def test_each_seed_gives_what_it_would_alone(toy_clips, tmp_path):
    design = {"recipe": "forest", "protocol": "random"}
    both = run(toy_clips, tmp_path / "both", seed=[3, 5, 3], **design)
    alone = [run(toy_clips, tmp_path / str(seed), seed=seed, **design) for seed in (3, 5)]
    assert both.scores == alone[0].scores + alone[1].scores
    assert both.tests[0].test.clips != both.tests[1].test.clips
    assert both.model.head == alone[0].model.head


def test_the_stress_test_never_uses_noise_that_was_learnt(toy_clips, tmp_path, monkeypatch):
    rng, used = np.random.default_rng(0), {}
    noise = sounds.write(tmp_path / "noise.wav", rng.normal(0, 0.1, 64_000).astype("f"))
    for module in (training, evaluation):

        def extract(pipeline, variants, *rest, module=module, real=module.extract):
            mixed = {sound.path for variant in variants for sound in variant.sounds}
            used.setdefault(module, set()).update(mixed - {clip.path for clip in toy_clips})
            return real(pipeline, variants, *rest)

        monkeypatch.setattr(module, "extract", extract)
    design = Design(recipe="praat-knn", protocol="random", stress=True, settings={"augment": True})
    found = Study(design, toy_clips[::2]).run(tmp_path / "work", noise=noise)
    (learnt,), (tested,) = used[training], used[evaluation]
    parts = np.concatenate([read_audio(learnt), read_audio(tested)])
    assert parts == pytest.approx(read_audio(noise), abs=1e-4)
    assert "first half of the noise" in found.notes[0]


@pytest.fixture(scope="module")
def acted_clips():
    return engine.read_corpus(needs.data("corpora/ravdess") / "Actor_01")


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("m4a", "aac")])
def test_re_encoded_copies_are_seen_and_other_takes_are_not(acted_clips, tmp_path, suffix, codec):
    """Each take of RAVDESS has a second one, with the same speaker, words and emotion."""
    takes = {
        take: [c for c in acted_clips if c.name.split("-")[5] == take] for take in ("01", "02")
    }
    model = run(takes["01"], tmp_path / "work", protocol="random").model
    for take, protocol in (("01", "seen"), ("02", "corpus")):
        for n, clip in enumerate(takes[take][::3]):
            (folder := tmp_path / take / clip.emotion).mkdir(parents=True, exist_ok=True)
            sounds.encode(folder / f"{n}.{suffix}", [0.5 * read_audio(clip.path)], codec, 44_100)
        assert engine.score(model, tmp_path / take)[0]["protocol"] == protocol


def test_copies_on_both_sides_of_a_runs_folds_are_seen(acted_clips, tmp_path):
    copies = [
        replace(
            clip,
            path=sounds.encode(tmp_path / f"{n}.mp3", [read_audio(clip.path)], "libmp3lame"),
            digest=f"{10**6 + n:032x}",
            speaker=Speaker(origin="mine", name="someone else"),
        )
        for n, clip in enumerate(acted_clips[::4])
    ]
    (scores,) = run(acted_clips + copies, tmp_path / "work", folds=0, keep_model=False).scores
    assert scores["protocol"] == "seen"
    assert "30 of these clips sound like copies" in scores["notes"][0]


def test_a_personal_models_own_takes_are_seen(starter, acted_clips):
    known = [clip for clip in acted_clips if clip.emotion in starter.labels]
    clips = [replace(clip, speaker=None, origin="mine") for clip in known]
    own = [c for emotion in starter.labels for c in [c for c in clips if c.emotion == emotion][:2]]
    takes = [(clip.emotion, read_audio(clip.path)) for clip in own]
    personal, scores = teach(starter, takes)
    assert (scores["seen"], teach(personal, takes)[1]["seen"]) == (0, len(takes))
    assert engine.score(personal, own)[0]["protocol"] == "seen"
    assert (
        engine.score(personal, [c for c in clips if c not in own][::8])[0]["protocol"] == "corpus"
    )


PLUGIN = """
from dataclasses import replace
from webser.engine.learners.classic import tree
from webser.engine.recipes import get_recipe

RECIPE = replace(get_recipe("tree"), name="mine", learner=tree)
"""
SCRIPT = """
import sys
from webser.engine import load, save, score, train

found = train("mine", sys.argv[1], folds=2)
save(found.model, "mine.webser")
again = score(load("mine.webser"), sys.argv[1])
print(found.scores[0]["protocol"], found.scores[0]["clips"], again[0]["protocol"])
print("django" in sys.modules)
"""


def test_python_trains_another_packages_recipe_without_django(toy_folder, tmp_path):
    (tmp_path / "lab.py").write_text(PLUGIN)
    (about := tmp_path / "lab-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[webser.recipes]\nmine = lab:RECIPE\nbad = lab:GONE\n")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, toy_folder], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["speakers", "24", "seen", "False"], done.stderr
    assert "lab:GONE cannot be loaded" in done.stderr

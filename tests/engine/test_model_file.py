import contextlib
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import format_1, needs, sounds
from tests.engine.test_recipes import quick_plan
from webser.engine.errors import ModelError
from webser.engine.experiments.training import train
from webser.engine.learners.linear import linear_graph
from webser.engine.model import model_file
from webser.engine.model.upgrade import upgrade_manifest
from webser.engine.recipes import RECIPES
from webser.engine.runtime.graph import Graph
from webser.engine.sound.audio import read_audio

OLD_ANSWERS = json.loads((format_1.FOLDER / "probabilities.json").read_text())
FOREIGN_ENCODER = {
    "kind": "whisper-frames",
    "layers": 1,
    "weights": {"repository": "../x", "revision": "", "sha256": ""},
}


@pytest.fixture(scope="module")
def parts(toy_clips, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "a.webser"
    model_file.save(train(quick_plan("dummy"), toy_clips)[0], path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load(tmp_path, parts):
    with zipfile.ZipFile(tmp_path / "a.webser", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return model_file.load(tmp_path / "a.webser")


def with_manifest(parts, **changes):
    return parts | {"manifest.json": json.dumps(json.loads(parts["manifest.json"]) | changes)}


@pytest.mark.parametrize("name", OLD_ANSWERS)
def test_a_model_of_format_1_gives_its_old_answers_and_is_saved_as_format_2(name, tmp_path):
    old = model_file.read(format_1.FOLDER / f"models/{name}.webser")
    needs.weights(old.pipeline.front_end)
    model_file.save(old, tmp_path / "again.webser")
    model = model_file.load(tmp_path / "again.webser")
    assert model.manifest == old.manifest
    for clip, expected in OLD_ANSWERS[name].items():
        answer = model.predict(read_audio(format_1.FOLDER / "clips" / clip))
        # An 8-bit encoder's rounding differs a little from one processor to the next.
        tolerance = 0.03 if model.manifest.linear_head else 1e-3
        assert answer.probabilities == pytest.approx(expected, abs=tolerance)
        assert list(answer.probabilities) == list(expected)


def test_a_tree_of_format_1_is_no_longer_unsure_of_everything():
    with zipfile.ZipFile(format_1.FOLDER / "models/forest.webser") as archive:
        old = json.loads(archive.read("manifest.json"))
    thresholds = [upgrade_manifest(old | {"unsure_below": t})["unsure_below"] for t in (0, 0.5, 1)]
    assert [confidence < t for confidence, t in zip((0, 0.5, 1), thresholds, strict=True)] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("change", ["other layers", "gone"])
def test_a_model_outlasts_a_change_to_its_recipe(change, toy_clips, tmp_path, monkeypatch):
    recipe, samples = RECIPES["whisper"], sounds.hum(160)
    plan = quick_plan("whisper")
    before = train(plan, toy_clips[::2])[0]
    model_file.save(before, tmp_path / "a.webser")
    if change == "gone":
        monkeypatch.delitem(RECIPES, "whisper")
    else:
        layers = recipe.front_end({}).model_copy(update={"first": 1, "last": 1})
        monkeypatch.setitem(RECIPES, "whisper", replace(recipe, front_end=lambda _: layers))
        assert train(quick_plan("whisper"), toy_clips[::2])[0].pipeline.front_end.last == 1
    assert model_file.load(tmp_path / "a.webser").predict(samples) == before.predict(samples)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "newer webser"),
        ({"pipeline": {"conditioning": {}, "front_end": {"kind": "os:system"}}}, "newer webser"),
        (
            {"pipeline": {"conditioning": {}, "front_end": {"kind": "mel-image", "size": 10**6}}},
            "size",
        ),
        ({"pipeline": {"conditioning": {}, "front_end": {"kind": "contours"}}}, "does not fit"),
        (
            {"pipeline": {"conditioning": {}, "front_end": FOREIGN_ENCODER}},
            "does not know these pretrained",
        ),
        ({"scaling": "none"}, "damaged"),
        ({"labels": ["a", "b"]}, "one probability per label"),
        ({"labels": ["a", "a", "b"]}, "named once"),
    ],
)
def test_a_wrong_manifest_is_refused(tmp_path, parts, changes, message):
    with pytest.raises(ModelError, match=message):
        load(tmp_path, with_manifest(parts, **changes))


@pytest.mark.parametrize("part", ["manifest.json", "head.onnx", "arrays.safetensors"])
def test_a_pickle_is_refused_and_never_run(tmp_path, parts, part):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(ModelError):
        load(tmp_path, parts | {part: pickle.dumps(Marker())})
    assert not (tmp_path / "ran").exists()


def test_a_graph_may_not_read_files_or_use_foreign_operations(tmp_path, parts):
    reader = onnx.load_model_from_string(linear_graph(np.zeros((182, 3)), np.zeros(3)))
    onnx.external_data_helper.set_external_data(reader.graph.initializer[1], "private.bin")
    with pytest.raises(ModelError, match="outside itself"):
        load(tmp_path, parts | {"head.onnx": reader.SerializeToString()})
    graph = Graph([None, 182])
    with pytest.raises(ModelError, match="“Tile”"):
        load(
            tmp_path,
            parts | {"head.onnx": graph.serialise(graph.op("Tile", graph.input, np.array([9, 9])))},
        )


def test_a_head_of_the_wrong_size_is_refused(tmp_path, parts):
    with pytest.raises(ModelError, match="does not fit"):
        load(tmp_path, parts | {"head.onnx": linear_graph(np.zeros((5, 3)), np.zeros(3))})


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@given(
    st.sampled_from(
        [
            "format",
            "recipe",
            "settings",
            "labels",
            "sources",
            "scores",
            "unsure_below",
            "pipeline",
            "outputs",
            "speakers",
        ]
    ),
    values,
)
def test_any_manifest_gives_a_model_or_a_message(tmp_path, parts, field, value):
    with contextlib.suppress(ModelError):
        assert len(load(tmp_path, with_manifest(parts, **{field: value})).labels) == 3


def test_the_engine_works_without_django_celery_or_tensorflow(starter):
    script = (
        "import sys, numpy\nfrom webser.engine import Timeline, analyze, load\n"
        "assert load().predict(numpy.ones(16000, 'f')).emotion\n"
        "print(sorted({'django', 'celery', 'tensorflow', 'keras'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"

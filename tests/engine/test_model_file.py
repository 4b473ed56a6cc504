import contextlib
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.test_recipes import quick_plan
from webser.engine.errors import ModelError
from webser.engine.experiments.training import train
from webser.engine.learners.linear import linear_graph
from webser.engine.model import model_file
from webser.engine.runtime.graph import Graph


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


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "newer webser"),
        ({"recipe": "os:system"}, "no recipe"),
        ({"features": "other"}, "features that this version does not compute"),
        ({"labels": ["a", "b"]}, "one probability per label"),
        ({"labels": ["a", "a", "b"]}, "twice"),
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
        ["format", "recipe", "settings", "labels", "sources", "scores", "unsure_below"]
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

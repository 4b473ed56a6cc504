"""Small inputs that would take a great deal of memory, disk or time."""

import io
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import openpyxl
import pytest
import soundfile
from onnx import helper, numpy_helper

from tests import format_1, sounds
from webser.engine.data.clips import Clip
from webser.engine.data.protocols import partition
from webser.engine.data.speakers import Speaker
from webser.engine.errors import AudioError, ExperimentError, ModelError
from webser.engine.model import model_file
from webser.engine.model.cost import operations
from webser.engine.runtime.sessions import trace
from webser.engine.sheets import SheetError, read_rows
from webser.engine.sound.audio import decode, open_audio, read_audio, resample
from webser.engine.timeline.recording import analyze

SMALL_MODEL = format_1.FOLDER / "models/forest.webser"


@pytest.fixture
def five_seconds(monkeypatch):
    monkeypatch.setenv("WEBSER_MAX_RECORDING_HOURS", str(5 / 3_600))


def test_a_long_file_is_refused_whether_or_not_its_header_says_so(five_seconds, tmp_path):
    silence = [sounds.silence(6)]
    with pytest.raises(AudioError, match="limit for one file"):
        open_audio(sounds.encode(tmp_path / "a.flac", silence, "flac")).__enter__()
    unstated = sounds.encode(tmp_path / "a.webm", silence, "libopus", 48_000, options={"live": "1"})
    with open_audio(unstated) as stream, pytest.raises(AudioError, match="limit for one file"):
        list(stream.blocks)


def test_every_lane_counts_towards_the_limit(five_seconds, tmp_path):
    path = sounds.encode(tmp_path / "a.flac", [sounds.silence(3)] * 2, "flac")
    model = model_file.read(SMALL_MODEL)
    assert analyze(model, path, channels="mix").seconds == 3
    with pytest.raises(AudioError, match="every lane"):
        analyze(model, path, channels="each")


def test_a_high_rate_is_never_held_whole(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", np.zeros(384_000 * 20, np.int16), 384_000)
    tracemalloc.start()
    try:
        assert len(read_audio(path, max_seconds=20)) == 20 * 16_000
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()
    with pytest.raises(AudioError, match="longer than 5 s"):
        decode(path, max_seconds=20)


@pytest.mark.parametrize("rate", [8_000, 22_050, 24_414, 44_100, 48_000, 96_000])
def test_resampling_block_by_block_changes_no_sample(rate, tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 200_003)
    path = sounds.write(tmp_path / "a.wav", noise, rate)
    assert np.array_equal(read_audio(path), resample(*decode(path), 16_000))


def test_one_speaker_out_is_refused_for_thousands_of_speakers():
    clips = [
        Clip(Path(), str(n), "ab"[n % 2], speaker=Speaker(origin="x", name=str(n)))
        for n in range(2_500)
    ]
    with pytest.raises(ExperimentError, match="at most 2,000"):
        partition(clips, folds=0)


@pytest.mark.parametrize("cells", [["Z1048576"], ["A1", "XFD1048576"]])
def test_a_far_cell_in_a_workbook_is_refused(cells):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for cell in cells:
        workbook.active[cell] = "x"
    workbook.save(file)
    with pytest.raises(SheetError, match=r"cannot be read.* cells"):
        read_rows("labels.xlsx", file.getvalue())


def with_waste(tmp_path, side, products, computed=False):
    """A working model that also pads one number to a square, and multiplies that by itself."""
    classifier = model_file.read(SMALL_MODEL)
    model = onnx.load_model_from_string(classifier.head)
    constants = {"w0": np.zeros((1, 1), np.float32), "pads": np.array([0, 0, side - 1, side - 1])}
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    nodes = [
        helper.make_node("Identity", ["pads"], ["computed"]),
        helper.make_node("Pad", ["w0", "computed" if computed else "pads"], ["w1"]),
        *(
            helper.make_node("MatMul", [f"w{n}", "w1"], [f"w{n + 1}"])
            for n in range(1, products + 1)
        ),
    ]
    model.graph.node.extend(nodes)
    model_file.save(replace(classifier, head=model.SerializeToString()), tmp_path / "a.webser")
    return tmp_path / "a.webser"


@pytest.mark.parametrize(
    ("waste", "message"),
    [
        ({"side": 18_000, "products": 0}, "512 MB"),
        ({"side": 1_000, "products": 31}, "60 GFLOP"),
        ({"side": 2, "products": 0, "computed": True}, "can change"),
    ],
)
def test_a_small_model_may_not_cost_much(tmp_path, waste, message):
    assert model_file.load(with_waste(tmp_path, side=100, products=2))
    with pytest.raises(ModelError, match=message):
        model_file.load(with_waste(tmp_path, **waste))


@pytest.mark.parametrize(
    ("operation", "shape", "weights", "options", "expected"),
    [
        ("MatMul", (5, 8), (8, 3), {}, 2 * 5 * 8 * 3),
        ("Gemm", (5, 8), (3, 8), {"transB": 1}, 2 * 5 * 8 * 3),
        ("Conv", (1, 4, 10, 10), (6, 4, 3, 3), {}, 2 * 6 * 8 * 8 * 4 * 3 * 3),
        ("MaxPool", (1, 1, 10, 10), None, {"kernel_shape": [3, 3]}, 8 * 8 * 3 * 3),
    ],
)
def test_operations_are_counted_from_shapes(operation, shape, weights, options, expected):
    constants = [numpy_helper.from_array(np.ones(weights, np.float32), "w")] if weights else []
    node = helper.make_node(operation, ["x", *(c.name for c in constants)], ["y"], **options)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph([node], "one", [x], [y], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    profile = trace(model.SerializeToString(), np.ones(shape, np.float32), seconds=60)
    assert operations(graph, profile) == pytest.approx(expected)

"""The exported graph gives the product's answers."""

import json
import subprocess
import sys
from importlib.metadata import distribution

import numpy as np
import onnxruntime
import pytest

from tests import format_1, needs, sounds
from tests.benchmarks.common import dense_speech
from webser.engine.errors import ModelError
from webser.engine.export.whole import to_onnx
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio

ALONE = """
import importlib.util, json, sys
sys.path.insert(0, "only")
import numpy, onnxruntime
assert not any(map(importlib.util.find_spec, ["webser", "onnx", "scipy"]))
session = onnxruntime.InferenceSession("model.onnx")
names = [output.name for output in session.get_outputs()]
answers = {
    name: {key: value.tolist() for key, value in zip(names, session.run(None, {"waveform": clip}))}
    for name, clip in numpy.load("clips.npz").items()
}
print(json.dumps([session.get_modelmeta().custom_metadata_map, answers]))
"""


def run_alone(folder):
    """In a Python that can import ONNX Runtime and NumPy, and nothing else that is installed."""
    (only := folder / "only").mkdir()
    for package in map(distribution, ("numpy", "onnxruntime")):
        for top in {file.parts[0] for file in package.files} - {".."}:
            (only / top).symlink_to(package.locate_file(top))
    return json.loads(
        subprocess.check_output([sys.executable, "-I", "-S", "-c", ALONE], cwd=folder)
    )


def test_the_starter_answers_alike_with_onnx_runtime_and_numpy_alone(starter, acted, tmp_path):
    awkward = {n: needs.data(f"audio/awkward/{n}.flac") for n in ("dc-offset", "long-pause")}
    clips = {name: read_audio(path) for name, path in awkward.items()} | {
        "angry": acted("angry"),
        "faint": acted("sad") / 300,
        "unbroken": dense_speech(13),
        "shortest": acted("happy")[20_000:26_400],
        "hum": sounds.hum(seconds=5),
        "silence": np.zeros(16_000, np.float32),
    }
    (tmp_path / "model.onnx").write_bytes(to_onnx(starter, "starter"))
    np.savez(tmp_path / "clips.npz", **clips)
    metadata, answers = run_alone(tmp_path)
    assert (json.loads(metadata["labels"]), metadata["model"]) == (starter.labels, "starter")
    assert all(source.licence in metadata["terms"] for source in starter.manifest.sources)
    for name, clip in clips.items():
        ours, theirs = starter.predict(clip), answers[name]
        expected = {"probabilities": list(ours.probabilities.values())}
        expected |= {key: [getattr(ours, key)] for key in {"arousal", "valence"} & set(theirs)}
        assert set(theirs) == {*starter.manifest.outputs, "embedding", "has_speech"}
        for key, values in expected.items():
            assert theirs[key] == pytest.approx(values, abs=0.02), name
        assert bool(theirs["has_speech"][0]) == (starter.predict_file(clip) is not None), name
    assert np.corrcoef(answers["angry"]["embedding"], starter.embed(clips["angry"]))[0, 1] > 0.999


def test_a_whisper_model_of_the_first_release_is_exported_too(starter, acted):
    model, clip = model_file.load(format_1.FOLDER / "models/whisper.webser"), acted("angry")
    (given,) = onnxruntime.InferenceSession(to_onnx(model)).run(
        ["probabilities"], {"waveform": clip}
    )
    assert given == pytest.approx(list(model.predict(clip).probabilities.values()), abs=0.02)


def test_other_recipes_say_that_they_cannot():
    model = model_file.read(format_1.FOLDER / "models/forest.webser")
    with pytest.raises(ModelError, match="Only the Whisper models can be one ONNX graph"):
        to_onnx(model)
    with pytest.raises(ModelError, match="Only the Whisper models give embeddings"):
        _ = model.embedding_size

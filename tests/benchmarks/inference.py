"""A 3 s window from samples to probabilities, beside wav2vec2-base in PyTorch.

The peer is no dependency of webser. Set WEBSER_PEER_PYTHON to a Python that has torch and transformers.
"""

import os
import subprocess

import numpy as np

from tests.benchmarks.common import dense_speech, report, seconds
from webser.engine.model import model_file

PEER = """
import sys, time, numpy, torch, transformers
kind = transformers.Wav2Vec2ForSequenceClassification
model = kind.from_pretrained("facebook/wav2vec2-base-960h", num_labels=7).eval()
times = []
for window in torch.from_numpy(numpy.load(sys.argv[1])[:20]):
    start = time.perf_counter()
    with torch.inference_mode():
        model(((window - window.mean()) / window.std())[None]).logits.softmax(1)
    times.append(time.perf_counter() - start)
print(numpy.median(times))
"""


def run(scratch):
    model, windows = model_file.load(), dense_speech(300).reshape(100, -1)
    times = [seconds(lambda window=window: model.predict(window)) for window in windows]
    report(
        "starter: median, p95",
        f"{1e3 * np.median(times):.1f} ms, {1e3 * np.percentile(times, 95):.1f} ms",
    )
    if python := os.environ.get("WEBSER_PEER_PYTHON"):
        np.save(scratch / "windows.npy", windows)
        peer = float(
            subprocess.check_output(
                [python, "-c", PEER, scratch / "windows.npy"], stderr=subprocess.DEVNULL
            )
        )
        report(
            "wav2vec2-base in PyTorch: median",
            f"{1e3 * peer:.0f} ms, {peer / np.median(times):.1f} times as long",
        )

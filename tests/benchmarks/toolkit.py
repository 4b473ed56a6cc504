"""From a folder of RAVDESS to one unseen-speaker score, beside Nkululeko with openSMILE and an SVM.

Set WEBSER_PEER_PYTHON to a Python that has nkululeko. Both start with nothing cached but the encoder.
"""

import csv
import json
import os
import re
import subprocess
import time

from tests import needs
from tests.benchmarks.common import UNSEEN, installation, report
from webser.engine.corpora.survey import survey
from webser.engine.parallel import core_count
from webser.engine.recipes import RECIPES

CONFIGURATION = """
[EXP]
root = {scratch}
name = peer
[DATA]
databases = ['train', 'test']
train = {scratch}/train.csv
train.type = csv
train.split_strategy = train
test = {scratch}/test.csv
test.type = csv
test.split_strategy = test
target = emotion
labels = {labels}
[FEATS]
type = ['os']
scale = standard
[MODEL]
type = svm
n_jobs = {cores}
"""


def write_sheet(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def ours(scratch, root, entries):
    speakers = sorted({entry.speaker for entry in entries})
    rows = [(speaker, 1 if speaker in UNSEEN else "train") for speaker in speakers]
    folds = write_sheet(scratch / "folds.csv", [("speaker", "fold"), *rows])
    RECIPES["whisper-base"].front_end({}).prepare()
    site = installation(scratch)
    start = time.perf_counter()
    site.run("import", root, "--name", "ravdess")
    options = ["--corpus", "ravdess", "--folds", folds, "--json"]
    uar = json.loads(site.run("train", "whisper-base", *options).stdout)["uar"]
    return time.perf_counter() - start, uar


def theirs(python, scratch, root, entries):
    for part in ("train", "test"):
        rows = [
            (root / entry.file, f"actor {entry.speaker}", entry.emotion)
            for entry in entries
            if (entry.speaker in UNSEEN) == (part == "test")
        ]
        write_sheet(scratch / f"{part}.csv", [("file", "speaker", "emotion"), *rows])
    labels = sorted({entry.emotion for entry in entries})
    configuration = scratch / "peer.ini"
    configuration.write_text(
        CONFIGURATION.format(scratch=scratch, labels=labels, cores=core_count())
    )
    start = time.perf_counter()
    printed = subprocess.check_output(
        [python, "-m", "nkululeko.nkululeko", "--config", configuration],
        stderr=subprocess.STDOUT,
        text=True,
    )
    return time.perf_counter() - start, float(re.findall(r"UAR:? (\d?\.\d+)", printed)[-1])


def run(scratch):
    root = needs.data("corpora/ravdess")
    entries = survey(root).entries
    report("whisper-base", "{:.1f} s, UAR {:.1%}".format(*ours(scratch, root, entries)))
    if python := os.environ.get("WEBSER_PEER_PYTHON"):
        figures = theirs(python, scratch, root, entries)
        report("Nkululeko", "{:.1f} s, UAR {:.1%}".format(*figures))

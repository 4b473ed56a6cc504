"""EmoRec2's table of processing and prediction time per clip, for every recipe."""

import numpy as np

from tests import needs, sounds
from tests.benchmarks.common import ravdess, report, seconds
from webser.engine.experiments.training import Plan, train
from webser.engine.features.rows import Rows
from webser.engine.recipes import RECIPES
from webser.engine.sound.audio import read_audio

# A network takes as long to run however briefly it was trained.
BRIEF = {"epochs": 1, "patience": 0, "augment": False, "robust": False}


def run(scratch):
    clips = sounds.clips_of(needs.data("corpora/ravdess/Actor_01"), scratch)[::3]
    samples = [read_audio(path) for path in ravdess()[100::70]]
    for name, recipe in RECIPES.items():
        settings = recipe.resolve(
            {k: v for k, v in BRIEF.items() if k in recipe.defaults}, cpu_preset=True
        )
        model, _ = train(Plan(recipe, settings), clips)
        processing = np.median([seconds(lambda y=y, m=model: m.pipeline(y)) for y in samples])
        features = Rows.of_clips(model.pipeline, [samples[:1]])
        prediction = seconds(lambda f=features, m=model: m.probabilities(f), 20)
        report(
            f"{name}: processing, prediction",
            f"{1e3 * processing:.1f} ms, {1e3 * prediction:.2f} ms",
        )

"""Carrying out a design: an experiment for each seed, and tests of its model on other corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from webser.engine.data.augmentation import STRESSES, noise_clip
from webser.engine.data.clips import Clip
from webser.engine.data.noise import halves
from webser.engine.data.protocols import Partition
from webser.engine.data.targets import emotions_of
from webser.engine.errors import ExperimentError
from webser.engine.experiments.design import Design
from webser.engine.experiments.evaluation import Scored, evaluate_all, require_common_ground
from webser.engine.experiments.experiment import Experiment
from webser.engine.experiments.fits import CurveReport
from webser.engine.experiments.training import Plan
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, silent, steps, within
from webser.engine.recipes import get_recipe


@dataclass(frozen=True)
class Finding:
    seed: int
    corpus: str
    """The name of the test corpus. Empty for the run's own folds."""
    test: Scored


@dataclass(frozen=True)
class Findings:
    model: Classifier | None
    """From the first seed, which no score has picked."""
    tests: list[Finding] = field(repr=False)
    notes: list[str]
    choices: list[dict[str, Any]]
    """For each set of settings in a grid: its mean validation score, and how often it was chosen."""

    @property
    def scores(self) -> list[dict[str, Any]]:
        """Every figure of each test, as plain data."""
        return [
            {"seed": each.seed, "corpus": each.corpus} | each.test.document() for each in self.tests
        ]


class Study:
    """Making one checks all that can be checked without training."""

    def __init__(
        self,
        design: Design,
        clips: Sequence[Clip],
        *,
        plain: Sequence[Clip] | None = None,
        others: Mapping[str, Sequence[Clip]] | None = None,
    ) -> None:
        self.design, self.grid, self.others = design, design.grid(), others or {}
        if design.protocol == "corpus" and not self.others:
            raise ExperimentError("The unseen-corpus protocol needs a corpus to test on.")
        if self.others and not design.keep_model:
            raise ExperimentError("A test on another corpus needs the final model. Keep it.")
        self.clips, self.ratings = design.targets(clips)
        self.partition = design.split(self.clips, design.seeds[0])
        self.plain = [] if plain is None else design.plain_speech(plain, self.clips)
        for tested in self.others.values():
            offered = (name for clip in tested for name in (clip.emotion, *clip.ratings))
            require_common_ground([*emotions_of(self.clips), *self.ratings], offered)
        unlabelled = sum(not clip.emotion for clip in clips) if emotions_of(self.clips) else 0
        self.notes = (
            [f"{unlabelled:,} clips have no emotion, and were left out."] if unlabelled else []
        )

    @cached_property
    def estimate_seconds(self) -> float:
        refits = self.design.keep_model and not self.partition.fixed
        return self.design.estimate_seconds(
            clips=len(self.clips), plain=len(self.plain), fits=len(self.partition.splits) + refits
        )

    def run(
        self,
        work: Path,
        *,
        noise: Path | None = None,
        on_epoch: CurveReport = lambda _fit, _figures: None,
        progress: Progress = silent,
    ) -> Findings:
        """`work` is a folder from which an interrupted run carries on."""
        design, seeds = self.design, self.design.seeds
        noises, test_noises, notes = self._noises(noise, work)
        share, model, tests = 0.85 if self.others else 1, None, []
        validation: list[Sequence[float]] = []
        for seed, step in steps(progress, seeds):
            first, prefix = seed == seeds[0], f"Seed {seed}: " if len(seeds) > 1 else ""
            partition = self.partition if first else design.split(self.clips, seed)
            outcome = Experiment(
                self._plan(partition, seed, noises),
                partition,
                stresses=tuple(STRESSES) if design.stress else (),
                refit=design.keep_model and (first or bool(self.others)),
                on_epoch=_prefixed(on_epoch, prefix),
                work=work,
                rivals=self.grid[1:],
                test_noises=test_noises,
            ).run(within(step, 0, share, prefix))
            model = outcome.classifier if first else model
            notes, validation = notes + outcome.notes, validation + outcome.validation
            tests += [Finding(seed, "", test) for test in outcome.tests]
            for name, part in steps(within(step, share, 1, f"{prefix}Testing: "), [*self.others]):
                assert outcome.classifier
                scored = evaluate_all(outcome.classifier, self.others[name], progress=part)
                tests += [Finding(seed, name, test) for test in scored]
        notes = list(dict.fromkeys(self.notes + notes))
        return Findings(model, tests, notes, self._choices(validation))

    def _plan(self, partition: Partition, seed: int, noises: Sequence[Clip]) -> Plan:
        return Plan(
            get_recipe(self.design.recipe),
            self.grid[0],
            seed=seed,
            noises=noises,
            validate_by_speaker=partition.kind != "random",
            plain=self.plain,
            ratings=self.ratings,
        )

    def _noises(self, noise: Path | None, work: Path) -> tuple[list[Clip], list[Clip], list[str]]:
        """The noise to train with, the noise to test in, and what to say about them."""
        if noise is None:
            return [], [], []
        if not (self.design.stress and any(settings.get("augment") for settings in self.grid)):
            return [noise_clip(noise)], [noise_clip(noise)], []
        first, second = halves(noise, work)
        note = (
            "Training used the first half of the noise recording, and the stress test the second."
        )
        return [first], [second], [note]

    def _choices(self, validation: Sequence[Sequence[float]]) -> list[dict[str, Any]]:
        if not validation:
            return []
        varied = [name for name in self.grid[0] if len({each[name] for each in self.grid}) > 1]
        means, winners = np.mean(validation, 0), np.argmax(validation, 1)
        return [
            {
                "settings": " ".join(f"{name}={settings[name]}" for name in varied),
                "validation": float(means[at]),
                "chosen": int(np.sum(winners == at)),
            }
            for at, settings in enumerate(self.grid)
        ]


def _prefixed(report: CurveReport, prefix: str) -> CurveReport:
    return lambda fit, figures: report(prefix + fit, figures)

"""A run's single fits: kept so that it can resume, and compared on validation clips."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from webser.engine.data.clips import Clip
from webser.engine.errors import ExperimentError
from webser.engine.experiments.evaluation import evaluate_all
from webser.engine.experiments.training import Plan, hold_out, train
from webser.engine.model import model_file
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, steps, within

CurveReport = Callable[[str, dict[str, float]], None]
"""Takes the name of a fit and the figures of one of its epochs."""


class Fit(NamedTuple):
    classifier: Classifier
    epochs: int
    validation: Sequence[float] = ()
    """The score of each of the plans that it was chosen among."""


def _validation_score(classifier: Classifier, clips: Sequence[Clip], progress: Progress) -> float:
    """The mean of UAR and each rating's CCC, as far as the model has them."""
    scores = [test.scores() for test in evaluate_all(classifier, clips, progress=progress)]
    return fmean(each["ccc" if "rating" in each else "uar"] for each in scores)


@dataclass(frozen=True)
class Fitter:
    on_epoch: CurveReport
    work: Path | None

    def fit(
        self, name: str, plan: Plan, clips: Sequence[Clip], dev: Sequence[Clip], progress: Progress
    ) -> Fit:
        """Train, or take what an earlier attempt left. An unnamed fit reports no curve."""
        history: list[dict[str, float]] = []

        def report(figures: dict[str, float]) -> None:
            history.append(figures)
            if name:
                self.on_epoch(name, figures)

        folder = self._folder(plan, clips, dev)
        if folder and (saved := next(folder.glob("*.webser"), None)):
            for figures in json.loads((folder / "history.json").read_text()):
                report(figures)
            return Fit(model_file.read(saved), int(saved.stem))
        classifier, epochs = train(
            plan, clips, dev=dev, progress=progress, on_epoch=report, checkpoint=folder
        )
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "history.json").write_text(json.dumps(history))
            model_file.save(classifier, folder / f"{epochs}.webser")
        return Fit(classifier, epochs)

    def _folder(self, plan: Plan, clips: Sequence[Clip], dev: Sequence[Clip]) -> Path | None:
        """Named after all that went in: a fit from before a corpus changed may have seen test clips."""
        parts = [
            [(clip.digest, clip.emotion, clip.speaker, clip.ratings) for clip in part]
            for part in (clips, dev, plan.plain)
        ]
        contents = repr((parts, sorted(plan.settings.items()), plan.seed, plan.ratings)).encode()
        return self.work and self.work / hashlib.sha256(contents).hexdigest()[:16]

    def compare(
        self, plans: Sequence[Plan], clips: Sequence[Clip], dev: Sequence[Clip], progress: Progress
    ) -> list[float]:
        """Each plan's score on `dev` or, without that, on a part of the clips that it did not learn."""
        learnt, held = (clips, dev) if dev else hold_out(plans[0], clips)
        if not held:
            raise ExperimentError(
                "There are too few clips to spare any for choosing among settings. "
                "Add clips, or give each setting one value."
            )
        scores = []
        for number, (plan, step) in enumerate(steps(progress, plans), 1):
            prefix = f"Settings {number} of {len(plans)}: "
            fit = self.fit("", plan, learnt, dev, within(step, 0, 0.9, prefix))
            scores.append(_validation_score(fit.classifier, held, within(step, 0.9, 1, prefix)))
        return scores

    def best(
        self,
        name: str,
        plans: Sequence[Plan],
        clips: Sequence[Clip],
        dev: Sequence[Clip],
        progress: Progress,
    ) -> Fit:
        """Fit the plan that does best on validation clips."""
        if len(plans) == 1:
            # A model counts its dev part as heard, which it is only if something was chosen on it.
            used = dev if plans[0].settings.get("patience") else ()
            return self.fit(name, plans[0], clips, used, progress)
        share = len(plans) / (len(plans) + 1)
        scores = self.compare(plans, clips, dev, within(progress, 0, share))
        fit = self.fit(
            name, plans[scores.index(max(scores))], clips, dev, within(progress, share, 1)
        )
        return fit._replace(validation=scores)

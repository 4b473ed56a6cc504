"""Starting runs and tests, and storing what they find."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from apps.corpora.models import Clip, Corpus
from apps.experiments.models import Prediction, Result, Run
from apps.experiments.spec import RunSpec
from apps.jobs.bulk import create_in_batches
from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import enqueue
from apps.registry.models import Model
from apps.registry.names import free_name, taken_names
from apps.teams.models import Team
from apps.ui.forms import clean_name
from webser.engine.emotions import ordered
from webser.engine.errors import AudioError, ExperimentError
from webser.engine.experiments.evaluation import Predictions, require_known_emotions
from webser.engine.recipes import PAPERS, get_recipe
from webser.engine.sound.audio import SPEECH_RATE, read_audio
from webser.engine.sound.conditioning import require_length
from webser.engine.sound.pcm import to_wav

_LONGEST_NOISE_SECONDS = 600


def _model_name(team: Team, spec: RunSpec) -> str:
    underway = team.run_set.filter(job__state__in=ACTIVE).values_list("name", flat=True)
    taken = taken_names(team) | set(underway)
    if not spec.name:
        return free_name(spec.recipe, taken | set(team.run_set.values_list("name", flat=True)))
    if (name := clean_name(spec.name, "model")) in taken:
        raise ExperimentError(f"There is already a model named “{name}”. Choose another name.")
    return name


def _noise_wav(data: bytes) -> bytes:
    try:
        samples = read_audio(io.BytesIO(data), max_seconds=_LONGEST_NOISE_SECONDS)
        require_length(samples, SPEECH_RATE)
    except AudioError as error:
        raise ExperimentError(f"The noise recording cannot be used. {error}") from error
    return to_wav(samples, SPEECH_RATE)


def start_run(team: Team, spec: RunSpec, *, noise: bytes | None = None, paper: str = "") -> Run:
    """Check all that can be checked now, then queue the run."""
    recipe = get_recipe(spec.recipe)
    settings = recipe.resolve(spec.settings, cpu_preset=spec.cpu_preset)
    partition, corpora = spec.partition(team), spec.training_corpora(team)
    plain = spec.plain_speech(team, partition.clips)
    labels = ordered(clip.emotion for clip in partition.clips)
    for corpus in spec.testing_corpora(team):
        require_known_emotions(labels, dict(corpus.summary["emotions"]))
    noise_wav = _noise_wav(noise) if noise is not None else b""
    with transaction.atomic():
        name = _model_name(team, spec)
        run = Run.objects.create(
            team=team,
            name=name,
            recipe=recipe.name,
            spec=spec.model_copy(update={"settings": settings, "name": name}).model_dump(
                mode="json"
            ),
            trained_on=" + ".join(corpus.name for corpus in corpora),
            paper=paper,
        )
        run.corpora.set(corpora)
        run.job = enqueue(
            team,
            "train",
            f"Train {name} on {run.trained_on}",
            queue="gpu" if spec.needs_gpu else "training",
            link=run.get_absolute_url(),
            run=run.pk,
            estimate=recipe.estimate_seconds(
                settings,
                clips=len(partition.clips),
                plain=len(plain),
                fits=len(partition.splits) + spec.keep_model,
            ),
        )
        run.save()
        if noise_wav:
            run.folder.mkdir(parents=True, exist_ok=True)
            run.noise_path.write_bytes(noise_wav)
    return run


def run_again(run: Run) -> Run:
    noise = run.noise_path.read_bytes() if run.noise_path.exists() else None
    return start_run(run.team, RunSpec(**run.spec | {"name": ""}), noise=noise, paper=run.paper)


@transaction.atomic
def start_paper(team: Team, key: str, *, cpu_preset: bool) -> list[Run]:
    """Queue every model of a paper under its own protocol, on those of its corpora that the team has."""
    paper = PAPERS[key]
    by_layout = {corpus.layout: corpus.name for corpus in team.corpus_set.order_by("-pk")}
    if not by_layout.keys() & set(paper.trained_on):
        raise ExperimentError(f"The {paper.title} trains on RAVDESS. Import that corpus first.")
    runs = []
    for layout in filter(by_layout.__contains__, paper.trained_on):
        for recipe in paper.recipes:
            settings: dict[str, Any] = {"patience": 0} if "patience" in recipe.defaults else {}
            if layout == "tess" and recipe.name in paper.tess_epochs:
                settings["epochs"] = paper.tess_epochs[recipe.name]
            spec = RunSpec(
                recipe=recipe.name,
                corpora=[by_layout[layout]],
                protocol="random",
                test_corpora=[by_layout[other] for other in paper.tested_on if other in by_layout],
                emotions=list(paper.emotions),
                settings=settings,
                cpu_preset=cpu_preset,
            )
            runs.append(start_run(team, spec, paper=key))
    return runs


@transaction.atomic
def start_grid(team: Team, recipe: str) -> list[Run]:
    """Train on each corpus in turn, and test on its unseen speakers and on all the others."""
    emotions = {
        corpus.name: set(dict(corpus.summary["emotions"])) for corpus in team.corpus_set.all()
    }
    if len(emotions) < 2:
        raise ExperimentError("This needs at least two corpora. Import another.")
    others = {
        name: [o for o in emotions if o != name and emotions[o] & emotions[name]]
        for name in emotions
    }
    return [
        start_run(
            team, RunSpec(recipe=recipe, corpora=[name], test_corpora=others[name], cpu_preset=True)
        )
        for name in emotions
    ]


def start_evaluation(model: Model, corpus: Corpus, *, stress: bool = False) -> Job:
    require_known_emotions(model.manifest["labels"], dict(corpus.summary["emotions"]))
    title = f"{'Stress-test' if stress else 'Test'} {model} on {corpus}"
    link = model.get_absolute_url()
    return enqueue(
        model.team, "evaluate", title, link=link, model=model.pk, corpus=corpus.pk, stress=stress
    )


@transaction.atomic
def store_result(
    predictions: Predictions,
    corpora: Sequence[Corpus],
    subject: Model | Run,
    *,
    stress: str = "",
    folds: Mapping[int, int] | None = None,
) -> Result:
    """Keep a test's scores and predictions. `folds` gives the fold of each clip id, if it had any."""
    scores = predictions.scores()
    result = Result.objects.create(
        team_id=subject.team_id,
        run=subject if isinstance(subject, Run) else Run.objects.filter(model=subject).first(),
        model=subject if isinstance(subject, Model) else None,
        name=subject.name,
        recipe=subject.recipe,
        trained_on=subject.trained_on,
        tested_on=" + ".join(corpus.name for corpus in corpora),
        layout=corpora[0].layout if len(corpora) == 1 else "",
        protocol=predictions.protocol,
        stress=stress,
        held_out=folds is not None,
        classes=len(scores["classes"]),
        scores=scores,
        warnings=predictions.notes,
        left_out=predictions.left_out,
        **{name: scores[name] for name in ("clips", "uar", "accuracy", "macro_f1")},
    )
    # Clips may have been deleted while the run was going.
    existing = set(
        Clip.objects.filter(corpus__in=[c.pk for c in corpora]).values_list("pk", flat=True)
    )
    rows = (
        Prediction(
            result=result,
            clip_id=clip.id if clip.id in existing else None,
            name=clip.name,
            digest=clip.digest,
            origin=clip.origin,
            speaker=clip.speaker_name,
            fold=(folds or {}).get(clip.id, 0),
            truth=clip.emotion,
            predicted=predictions.labels[row.argmax()],
            confidence=row.max(),
            probabilities=[round(value, 6) for value in row.tolist()],
        )
        for clip, row in zip(predictions.clips, predictions.probabilities, strict=True)
    )
    create_in_batches(rows)
    return result

"""Starting runs and tests, and deleting runs."""

import io

from django.db import transaction

from apps.corpora import features
from apps.corpora.models import Corpus
from apps.experiments.models import Run
from apps.experiments.spec import RunSpec, deleted_corpora, spec_of
from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import cancel, drop_checkpoints, enqueue
from apps.registry.models import Model
from apps.registry.names import free_name, taken_names
from apps.teams.models import Team
from apps.ui.forms import clean_name
from webser.engine.errors import AudioError, ExperimentError
from webser.engine.experiments.evaluation import ratings_given, require_common_ground
from webser.engine.model.manifest import Manifest
from webser.engine.recipes import get_recipe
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


def start_run(team: Team, spec: RunSpec, *, noise: bytes | None = None, fills: str = "") -> Run:
    """Check all that can be checked now, then queue the run."""
    recipe, settings = get_recipe(spec.recipe), spec.resolved_settings()
    recipe.require_installed(spec.grid()[0])
    corpora = spec.named_corpora(team)
    study = spec.study(corpora)
    noise_wav = _noise_wav(noise) if noise is not None else b""
    names = {role: [corpus.name for corpus in listed] for role, listed in corpora.items()}
    with transaction.atomic():
        team.lock()
        name = _model_name(team, spec)
        whole = spec.model_copy(update={"settings": settings, "name": name, **names})
        run = Run.objects.create(
            team=team,
            name=name,
            recipe=recipe.name,
            spec=whole.model_dump(mode="json"),
            corpus_ids={role: [c.pk for c in listed] for role, listed in corpora.items()},
            trained_on=" + ".join(names["corpora"]),
            split=study.partition.description,
            fills=fills,
        )
        run.corpora.set(corpora["corpora"])
        run.job = enqueue(
            team,
            "train",
            f"Train {name} on {run.trained_on}",
            queue="gpu" if spec.needs_gpu else "training",
            link=run.get_absolute_url(),
            run=run.pk,
            estimate=study.estimate_seconds,
        )
        run.save()
        if noise_wav:
            run.folder.mkdir(parents=True, exist_ok=True)
            run.noise_path.write_bytes(noise_wav)
    return run


def why_not_again(run: Run) -> str:
    """Empty if the run can be repeated. It can do without a test corpus, unless that was its only test."""
    gone = deleted_corpora(run)
    needed = gone["corpora"] + gone["plain_corpora"]
    if run.spec["protocol"] == "corpus" and gone["test_corpora"] == run.spec["test_corpora"]:
        needed += gone["test_corpora"]
    if not needed:
        return ""
    return f"The corpus “{needed[0]}” has been deleted, so this cannot be run again."


def run_again(run: Run) -> Run:
    if reason := why_not_again(run):
        raise ExperimentError(reason)
    noise = run.noise_path.read_bytes() if run.noise_path.exists() else None
    spec = spec_of(run).model_copy(update={"name": ""})
    return start_run(run.team, spec, noise=noise, fills=run.fills)


@transaction.atomic
def delete_run(run: Run) -> None:
    """The scores of its folds go with it. Tests of its model stay with that, if it is still there."""
    if run.job:
        cancel(run.job)
        drop_checkpoints(Job.objects.filter(pk=run.job.pk))
    if run.noise_path.exists():
        features.forget(run.team_id, ())
    run.result_set.exclude(held_out=False, model__isnull=False).delete()
    run.delete()


def start_evaluation(model: Model, corpus: Corpus, *, stress: bool = False) -> Job:
    manifest = Manifest.model_validate(model.manifest)
    require_common_ground(
        [*manifest.emotions, *ratings_given(manifest)],
        [*dict(corpus.summary["emotions"]), *(each["name"] for each in corpus.summary["ratings"])],
    )
    title = f"{'Stress-test' if stress else 'Test'} {model} on {corpus}"
    link = model.get_absolute_url()
    return enqueue(
        model.team, "evaluate", title, link=link, model=model.pk, corpus=corpus.pk, stress=stress
    )

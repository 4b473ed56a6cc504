"""Keeping models, and getting them ready to serve."""

import threading
from functools import lru_cache
from pathlib import Path

from django.db import transaction

from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import enqueue
from apps.registry.models import Model
from apps.registry.names import STARTER, free_name, taken_names
from apps.registry.starter import file_to_serve, starter, update_starter
from apps.teams.access import named
from apps.teams.models import Team
from apps.ui.forms import clean_name
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from webser.engine.errors import ModelError
from webser.engine.model import model_file
from webser.engine.model.classifier import Classifier


@transaction.atomic
def register(team: Team, name: str, classifier: Classifier) -> Model:
    """Store a classifier. Should its name have been taken meanwhile, a number is added."""
    team.lock()
    model = Model.objects.create(
        team=team,
        name=free_name(name, taken_names(team)),
        recipe=classifier.manifest.recipe,
        manifest=classifier.manifest.model_dump(mode="json"),
    )
    model_file.save(classifier, model.path)
    return model


def default_model(team: Team) -> Model:
    update_starter(team)
    if model := team.model_set.filter(is_default=True).first():
        return model
    model = starter(team)
    make_default(model)
    return model


def choose(team: Team, name: str | None) -> Model:
    """The model of that name, or the team's default."""
    if not name:
        return default_model(team)
    return starter(team) if name == STARTER else named(team, Model, name)


def choices(team: Team) -> list[str]:
    """The names to offer, with the default first."""
    default_model(team)
    return list(team.model_set.values_list("name", flat=True))


@transaction.atomic
def make_default(model: Model) -> None:
    model.team.lock()
    model.team.model_set.filter(is_default=True).update(is_default=False)
    model.is_default = True
    model.save(update_fields=["is_default"])


@transaction.atomic
def delete(model: Model) -> str:
    """Says what became of it and, if it was the default, what serves now."""
    said = f"The model {model} is deleted."
    model.delete()
    if model.is_default:
        said += f" Wherever no model is named, {default_model(model.team)} now serves."
    return said


# Streams that start together would otherwise each read, and hold, a copy of their own.
_READING = threading.Lock()


@lru_cache(maxsize=8)
def _read(path: Path, _modified_ns: int) -> Classifier:
    return model_file.read(path)


def classifier_of(model: Model) -> Classifier:
    path = file_to_serve(model)
    try:
        with _READING:
            return _read(path, path.stat().st_mtime_ns)
    except FileNotFoundError as error:
        raise ModelError(
            f"The file of the model “{model}” is missing. Restore it from a backup."
        ) from error


@transaction.atomic
def start_preparing(model: Model) -> Job:
    """The job that downloads a model's encoder. Whoever else needs it meanwhile shares it."""
    model.team.lock()
    running = model.team.job_set.filter(
        kind="prepare", state__in=ACTIVE, payload__model=model.pk
    ).first()
    return running or enqueue(
        model.team,
        "prepare",
        f"Fetch the encoder of {model}",
        link=model.get_absolute_url(),
        model=model.pk,
    )


@transaction.atomic
def start_import(team: Team, upload: Upload, name: str = "") -> Job:
    """A stranger's file is checked in a job's own process, never in the web server."""
    path, *others = uploads.seal(upload)
    if others:
        raise ModelError("Choose one model file.")
    name = clean_name(name or path.stem, "model")
    return enqueue(team, "import-model", f"Import the model {name}", upload=upload.pk, name=name)

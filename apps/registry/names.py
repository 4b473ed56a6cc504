"""Which names a model may have, and where its name is kept."""

import re
from itertools import chain, count

from django.db import transaction

from apps.jobs.models import ACTIVE
from apps.registry.models import Model
from apps.teams.models import Team
from apps.ui.forms import clean_name
from webser.engine.errors import ModelError

STARTER = "starter"


def free_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, or else that with the first free number after it."""
    return next(
        name
        for name in chain([wanted], (f"{wanted[:90]}-{n}" for n in count(2)))
        if name not in taken
    )


def taken_names(team: Team) -> set[str]:
    return {STARTER, *team.model_set.values_list("name", flat=True)}


def new_name(model: Model, wanted: str) -> str:
    """`wanted` as it is stored, if the model may take it."""
    name = clean_name(wanted, "model")
    if name == model.name:
        return name
    if model.is_starter or name == STARTER:
        raise ModelError(f"“{STARTER}” is always the name of the model that ships with webser.")
    underway = model.team.run_set.filter(job__state__in=ACTIVE, name=name)
    if name in taken_names(model.team) or underway.exists():
        raise ModelError(f"There is already a model named “{name}”. Choose another name.")
    return name


@transaction.atomic
def rename(model: Model, wanted: str) -> None:
    model.team.lock()
    store_name(model, new_name(model, wanted))


def store_name(model: Model, name: str) -> None:
    """Also wherever its name is kept, which would otherwise credit the next model of that name."""
    model.team.recording_set.filter(model_name=model.name).update(model_name=name)
    for job in model.team.job_set.filter(payload__model=model.pk, kind__in=("evaluate", "prepare")):
        job.title = re.sub(
            rf"(?<= ){re.escape(model.name)}(?= |$)", lambda _: name, job.title, count=1
        )
        job.save(update_fields=["title"])
    model.name = name
    model.save(update_fields=["name"])

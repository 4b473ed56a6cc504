"""What the commands share: setting Django up, their common options, and printing."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webser.engine.errors import WebserError
from webser.starting import loading
from worker.launcher import warm_up

if TYPE_CHECKING:
    from apps.teams.models import Team

team_option = click.option(
    "--team", "team_name", metavar="NAME", help="The team to act on. By default, the first."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else."
)
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@loading()
def set_up(*, migrate: bool = True) -> None:
    """Start Django, and bring the database up to date."""
    import django

    from webser import disk, schema

    os.environ["DJANGO_SETTINGS_MODULE"] = "webser.settings"
    try:
        django.setup()
        disk.free_reserve_if_full()
        if migrate:
            schema.upgrade()
    except OSError as error:
        raise WebserError(
            f"{error.filename} cannot be used: {error.strerror}. Set WEBSER_HOME."
        ) from error


def open_team(name: str | None, *, to_run: str = "") -> Team:
    """`to_run` is the kind of job that the command will start, if any."""
    if to_run:
        warm_up(to_run)
    set_up()
    from apps.teams.models import Team
    from apps.teams.services import first_team

    if name is None:
        return first_team()
    if team := Team.objects.filter(name=name).first():
        return team
    known = ", ".join(Team.objects.values_list("name", flat=True)) or "none yet"
    raise WebserError(f"There is no team “{name}”. There are: {known}.")


def pairs(values: tuple[str, ...], option: str) -> dict[str, str]:
    """Repeated `NAME=VALUE` options."""
    if bad := [value for value in values if "=" not in value]:
        raise WebserError(f"{option} takes NAME=VALUE, not “{bad[0]}”.")
    return dict(value.split("=", 1) for value in values)


def show(document: Any, text: str, as_json: bool) -> None:
    click.echo(json.dumps(document) if as_json else text)

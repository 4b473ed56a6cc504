"""`webser serve` and `webser worker`, and the commands that look after an installation."""

import socket
from pathlib import Path

import click

from webser.cli.common import existing_file, open_team, set_up, team_option
from webser.engine.errors import WebserError
from webser.engine.runtime.gpus import keep_only, usable_gpus

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65_535), default=8000, show_default=True)
@click.option(
    "--workers/--no-workers", default=True, help="Whether to run workers beside the server."
)
def serve(host: str, port: int, workers: bool) -> None:
    """Start the dashboard and its workers."""
    try:
        socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except OSError as error:
        raise WebserError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try `webser --port N`."
        ) from error
    set_up()
    from django.conf import settings
    from django.urls import reverse

    from apps.teams.services import first_account_secret
    from webser.disk import keep_reserve
    from webser.server import serve
    from worker.embedded import start_workers

    if host not in _LOOPBACK and not settings.PUBLIC_URL:
        # Whoever opens the server to a network has not said under which name it is reached.
        settings.ALLOWED_HOSTS = ["*"]
    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address, secret = settings.PUBLIC_URL or f"http://{shown}:{port}", first_account_secret()
    welcome = reverse("first-account", args=[secret or "-"])

    def announce() -> None:
        click.echo(f"webser is running at {address}/ with its data in {settings.HOME}")
        if secret:
            click.echo(
                f"Make the first account with this one-time link:\n\n    {address}{welcome}\n"
            )
        click.echo("Ctrl-C stops it.")
        if workers:
            start_workers()

    keep_reserve()
    serve(host, port, announce)


@click.command()
@click.option(
    "--queue",
    "queues",
    multiple=True,
    type=click.Choice(["default", "training"]),
    help="By default, both. A training worker with a GPU also takes the runs that need one.",
)
@click.option(
    "--gpu", type=click.IntRange(0), help="Use only this GPU, counted from 0 among those visible."
)
@click.option(
    "--concurrency", type=click.IntRange(1), default=1, show_default=True, help="Jobs at a time."
)
@click.option("--embedded", is_flag=True, hidden=True)
def worker(queues: tuple[str, ...], gpu: int | None, concurrency: int, embedded: bool) -> None:
    """Run jobs, on this or any machine that shares the database, broker and data folder."""
    from worker.lifeline import end_with_parent

    if embedded:
        end_with_parent()
    taken = list(queues or ("default", "training"))
    if gpu is not None:
        keep_only(gpu)
    gpus = usable_gpus() if "training" in taken else []
    if gpu is not None and not gpus:
        raise WebserError(
            f"GPU {gpu} cannot be used. It needs the training queue, and the `gpu` extra installed."
        )
    set_up(migrate=not embedded)
    from worker.tasks import work

    if not embedded:
        click.echo(f"Taking jobs from: {', '.join(taken)}. Ctrl-C stops it.", err=True)
    work(
        taken + ["gpu"] * bool(gpus),
        concurrency=concurrency,
        device=gpus[0] if gpus else "CPU",
    )


@click.command()
@click.argument("username")
def password(username: str) -> None:
    """Set a user's password."""
    set_up()
    from django.core.management import CommandError, call_command

    try:
        call_command("changepassword", username)
    except CommandError as error:
        raise WebserError(str(error)) from error


@click.command()
@click.argument("name", default="command line")
@click.option("--user", "username", help="Whom it acts as. By default, the team's first owner.")
@team_option
def token(name: str, username: str | None, team_name: str | None) -> None:
    """Make an API token, and print it. NAME says what it is for."""
    team = open_team(team_name)
    from apps.teams.services import create_token

    members = team.membership_set.filter(user__is_active=True).order_by("-role", "pk")
    if not members:
        raise WebserError(
            f"A token acts as a member, and {team} has none. Start `webser` and make an account."
        )
    if not (member := (members.filter(user__username=username) if username else members).first()):
        known = ", ".join(members.values_list("user__username", flat=True))
        raise WebserError(f"{team} has no member “{username}”. There are: {known}.")
    click.echo(create_token(member, name))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the database, audio and models to one tar file."""
    set_up()
    from webser.backup.archive import write_backup

    write_backup(file)
    click.echo(
        f"Saved {file} ({file.stat().st_size / 1e6:,.0f} MB). It holds audio and secrets: keep it private."
    )


@click.command()
@click.argument("file", type=existing_file)
@click.option(
    "--skip-missing", is_flag=True, help="Leave out clips, models and recordings that lack files."
)
def restore(file: Path, skip_missing: bool) -> None:
    """Fill an empty installation from a backup."""
    set_up()
    from webser.backup.archive import restore_backup

    restore_backup(file, skip_missing=skip_missing)
    click.echo("Restored.")

"""`webser predict`, `webser analyze` and `webser export`: using a trained model."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webser.cli.common import existing_file, json_option, model_option, open_team, show, team_option
from webser.engine.errors import AudioError, WebserError

if TYPE_CHECKING:
    from webser.engine.model.answer import FileAnswer


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE…")
@model_option
@team_option
@json_option
def predict(
    files: tuple[str, ...], model_name: str | None, team_name: str | None, as_json: bool
) -> None:
    """Name the emotion of each clip. A clip without speech gets none."""
    team = open_team(team_name)
    from apps.registry.services import choose, classifier_of
    from webser.cli.following import Meter
    from webser.engine.model.classifier import describe_clip
    from webser.engine.parallel import thread_map

    classifier, meter = classifier_of(choose(team, model_name)), Meter()
    classifier.pipeline.front_end.prepare(meter)
    answers = []
    for answer in (thread_map if len(files) > 1 else map)(
        lambda file: describe_clip(classifier, file, file), files
    ):
        answers.append(answer)
        if len(files) > 20:
            meter("Listening", len(answers) / len(files))
    meter.clear()
    show(
        [answer.model_dump() for answer in answers],
        "\n".join(f"{answer.file}: {_in_words(answer)}" for answer in answers),
        as_json,
    )
    if failed := [answer for answer in answers if answer.error]:
        more = f" {len(failed) - 1} more files failed too." if len(failed) > 1 else ""
        raise AudioError(f"{failed[0].file}: {failed[0].error}{more}")


def _in_words(answer: "FileAnswer") -> str:
    if answer.emotion is None:
        return answer.error or "no speech"
    doubt = ", unsure" if answer.unsure else ""
    return f"{answer.emotion} ({answer.confidence:.0%}{doubt})"


@click.command()
@click.argument("file", type=existing_file)
@model_option
@click.option(
    "--channels", default="auto", show_default=True, help="auto, mix, each, or numbers such as 0,2."
)
@click.option(
    "--frame", "frame_seconds", type=float, metavar="SECONDS", help="Use EmoRec2's fixed frames."
)
@click.option(
    "--keep-audio/--no-keep-audio",
    default=True,
    show_default=True,
    help="Whether the saved recording has its sound, or only its timeline.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["txt", "csv", "vtt", "TextGrid"]),
    default="txt",
    help="Audacity labels (the default), CSV, WebVTT or Praat.",
)
@team_option
@json_option
def analyze(
    file: Path,
    model_name: str | None,
    form: str,
    team_name: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make the emotion timeline of a recording."""
    team = open_team(team_name, to_run="analyze")
    from apps.analysis.services import export, start_analysis
    from apps.registry.services import choose
    from webser.cli.following import run_here

    def start() -> Any:
        return start_analysis(choose(team, model_name), file, **options).job

    recording = team.recording_set.get(job=run_here(start))
    if not recording.shares:
        click.echo("No speech was found.", err=True)
    click.echo(export(recording, "json" if as_json else form), nl=False)


@click.command("export")
@click.argument("model")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@team_option
def export_model(model: str, file: Path, team_name: str | None) -> None:
    """Save a model as one file, for a notebook or another installation."""
    team = open_team(team_name)
    from apps.registry.services import choose

    try:
        with choose(team, model).path.open("rb") as source, file.open("xb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        raise WebserError(f"{error.filename}: {error.strerror}. Choose another path.") from error

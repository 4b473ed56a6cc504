"""The model that a command names, and `webser export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from webser.cli.common import open_team, team_option
from webser.cli.meter import Meter
from webser.engine.errors import WebserError
from webser.starting import loading

if TYPE_CHECKING:
    from webser.engine.model.classifier import Classifier

model_option = click.option(
    "--model",
    "model_name",
    metavar="NAME|FILE",
    help="A model of the team, or a .webser file. By default, the team's default model.",
)


@dataclass(frozen=True)
class Chosen:
    name: str
    path: Path
    classifier: Classifier


def is_model_file(name: str | None) -> bool:
    """A bare word is a team's model, even if a file of that name lies here."""
    return bool(name and (name.endswith(".webser") or "/" in name) and Path(name).is_file())


def choose_model(name: str | None, team_name: str | None) -> Chosen:
    """A file needs no database, and nor does `starter`, which is the same in every team."""
    with loading():
        from webser.engine.model import model_file

    if name and is_model_file(name):
        return Chosen(Path(name).stem, Path(name), model_file.load(name, Meter()))
    if name == model_file.STARTER.stem and team_name is None:
        return Chosen(name, model_file.STARTER, model_file.read(model_file.STARTER))
    team = open_team(team_name)
    from apps.registry.services import choose, classifier_of

    model = choose(team, name)
    return Chosen(model.name, model.path, classifier_of(model))


def ready_model(name: str | None, team_name: str | None) -> Chosen:
    """With its encoder downloaded."""
    chosen, meter = choose_model(name, team_name), Meter()
    chosen.classifier.pipeline.front_end.prepare(meter)
    meter.clear()
    return chosen


@click.command("export")
@click.argument("model")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@team_option
def export_model(model: str, file: Path, team_name: str | None) -> None:
    """Save a model as one file: FILE.webser for webser, or FILE.onnx for ONNX Runtime alone."""
    chosen = choose_model(model, team_name)
    if file.suffix.lower() == ".onnx":
        from webser.engine.export.whole import to_onnx

        content = to_onnx(chosen.classifier, chosen.name, Meter())
    else:
        content = chosen.path.read_bytes()
    try:
        with file.open("xb") as target:
            target.write(content)
    except OSError as error:
        raise WebserError(f"{file}: {error.strerror}. Choose another path.") from error

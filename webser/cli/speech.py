"""`webser predict` and `webser embed`: a row for each clip."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from webser.cli import outputs
from webser.cli.batch import Batch, find_sounds, paths_argument, shown
from webser.cli.common import json_option, team_option
from webser.cli.models import model_option, ready_model

Document = dict[str, Any]

_FORMS = ("txt", "csv", "json")


@click.command()
@paths_argument
@model_option
@click.option("--format", "form", type=click.Choice(_FORMS), help="By default, a line for each.")
@outputs.output_option
@outputs.resume_option
@team_option
@json_option
def predict(
    paths: tuple[str, ...],
    model_name: str | None,
    form: str | None,
    output: Path | None,
    resume: bool,
    team_name: str | None,
    as_json: bool,
) -> None:
    """Name the emotion of each clip, in files and folders. A clip without speech gets none."""
    form = outputs.choose_form(form, as_json, output, _FORMS, "txt")
    model, files = ready_model(model_name, team_name), find_sounds(paths)
    from webser.engine.model.answer import FileAnswer
    from webser.engine.model.classifier import describe_clip
    from webser.engine.timeline.tables import Table

    def hear(file: str) -> Document:
        return describe_clip(model.classifier, shown(file), file).model_dump()

    def row(document: Document) -> list[Any]:
        return table.clip_row(FileAnswer(**document), model=model.name)

    manifest = model.classifier.manifest
    table = Table("clip", manifest.labels, [scale.name for scale in manifest.ratings])
    _write_clips(files, hear, model.name, form, output, resume, table.header, row)


@click.command()
@paths_argument
@model_option
@outputs.output_option
@outputs.resume_option
@team_option
@json_option
def embed(
    paths: tuple[str, ...],
    model_name: str | None,
    output: Path | None,
    resume: bool,
    team_name: str | None,
    as_json: bool,
) -> None:
    """Give each clip's embedding by a Whisper model, as CSV."""
    form = outputs.choose_form(None, as_json, output, ["csv", "json"], "csv")
    model, files = ready_model(model_name, team_name), find_sounds(paths)
    from webser.engine.model.classifier import hear_clip

    def hear(file: str) -> Document:
        vector, remarks = hear_clip(model.classifier.embed, file)
        numbers = None if vector is None else vector.astype(float).round(6).tolist()
        return {"file": shown(file), "embedding": numbers} | remarks

    def row(document: Document) -> list[Any]:
        numbers = document["embedding"] or [None] * size
        return [document["file"], model.name, document["note"], document["error"], *numbers]

    size = model.classifier.embedding_size
    header = ["file", "model", "note", "error", *(f"embedding_{n + 1}" for n in range(size))]
    _write_clips(files, hear, model.name, form, output, resume, header, row)


def _write_clips(
    files: list[str],
    hear: Callable[[str], Document],
    model: str,
    form: str,
    output: Path | None,
    resume: bool,
    header: Sequence[str],
    row: Callable[[Document], list[Any]],
) -> None:
    with ExitStack() as stack:
        render: Callable[[Document], Any] = _in_words
        write: Callable[[Any], None]
        if form == "csv":
            write, files = stack.enter_context(
                outputs.table_output(output, resume, header, model, files)
            )
            render = lambda clip: [row(clip)]  # noqa: E731
        elif form == "json":
            write = stack.enter_context(outputs.json_list(output, resume))
            render = {"model": model}.__or__
        else:
            write = stack.enter_context(outputs.text_output(output, resume))
        batch = Batch(files, lambda file, _: hear(file))
        for file, document in batch:
            write(render(document))
            if document["error"]:
                batch.fail(file, document["error"])
    batch.finish()


def _in_words(answer: Document) -> str:
    if answer["emotion"] is None:
        return f"{answer['file']}: {answer['error'] or 'no speech'}\n"
    chance, doubt = max(answer["probabilities"].values()), ", unsure" if answer["unsure"] else ""
    ratings = "".join(f", {name} {value:.2f}" for name, value in (answer["ratings"] or {}).items())
    return f"{answer['file']}: {answer['emotion']} ({chance:.0%}{doubt}){ratings}\n"

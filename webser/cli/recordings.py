"""`webser analyze`: the timelines of recordings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webser.cli import outputs
from webser.cli.batch import Batch, find_sounds, paths_argument, shown
from webser.cli.common import existing_file, json_option, open_team, team_option
from webser.cli.models import is_model_file, model_option, ready_model
from webser.engine.errors import WebserError
from webser.engine.progress import Progress

if TYPE_CHECKING:
    from webser.engine.model.manifest import Manifest
    from webser.engine.timeline.summary import Analysis

_FORMS = ("txt", "csv", "json", "vtt", "TextGrid", "rttm")
_NO_SPEECH = "No speech was found."
Write = Callable[[str, "Analysis | str"], None]
"""Takes a file, and its timeline or why it has none."""


@dataclass(frozen=True)
class _Analyser:
    model: str
    manifest: Manifest
    run: Callable[..., Analysis]


@click.command()
@paths_argument
@model_option
@click.option(
    "--channels", default="auto", show_default=True, help="auto, mix, each, or numbers such as 0,2."
)
@click.option(
    "--speakers", default="auto", show_default=True, metavar="N|auto", help="How many people speak."
)
@click.option(
    "--turns",
    "turns_file",
    type=existing_file,
    help="Who speaks when: RTTM, TextGrid, WebVTT, SubRip or a sheet.",
)
@click.option("--voice", is_flag=True, help="Measure pitch, loudness and pauses too.")
@click.option(
    "--frame", "frame_seconds", type=float, metavar="SECONDS", help="Use EmoRec2's fixed frames."
)
@click.option(
    "--save/--no-save",
    default=None,
    help="Whether to keep each as a recording. By default, only a lone file is kept.",
)
@click.option(
    "--keep-audio/--no-keep-audio",
    default=True,
    show_default=True,
    help="Whether a saved recording has its sound, or only its timeline.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMS, case_sensitive=False),
    help="By default txt, which is Audacity labels, for a lone file, and otherwise csv.",
)
@click.option(
    "--per",
    type=click.Choice(["segment", "speaker", "file"]),
    help="What the CSV has a row for. By default, each segment.",
)
@outputs.output_option
@outputs.resume_option
@team_option
@json_option
def analyze(
    *,
    paths: tuple[str, ...],
    model_name: str | None,
    turns_file: Path | None,
    save: bool | None,
    keep_audio: bool,
    form: str | None,
    per: str | None,
    output: Path | None,
    resume: bool,
    team_name: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make the emotion timeline of each recording, in files and folders."""
    alone = len(paths) == 1 and not Path(paths[0]).is_dir()
    if alone and not Path(paths[0]).exists():
        raise click.UsageError(f"{shown(paths[0])} does not exist.")
    form = outputs.choose_form(form, as_json, output, _FORMS, "txt" if alone and not per else "csv")
    if per and form != "csv":
        raise click.UsageError("--per goes with --format csv.")
    if save and is_model_file(model_name):
        raise click.UsageError("Only a team's model can make recordings. Import this one first.")
    saves = alone and not is_model_file(model_name) if save is None else save
    analyser = (
        _as_jobs(model_name, team_name, keep_audio) if saves else _here(model_name, team_name)
    )
    from webser.engine.timeline.options import check_options, speaker_count
    from webser.engine.timeline.turn_files import read_turns

    files, options["speakers"] = find_sounds(paths), speaker_count(options["speakers"])
    turns = read_turns(turns_file.name, turns_file.read_bytes()) if turns_file else None
    cutting = {name: options[name] for name in ("channels", "speakers", "frame_seconds")}
    check_options(turns=[turn for _, turn in turns.entries] if turns else [], **cutting)
    is_only = len(files) == 1

    def work(file: str, progress: Progress) -> Analysis | str:
        try:
            own = turns.of(file, alone=is_only) if turns else []
            return analyser.run(file, progress, turns=own, **options)
        except WebserError as error:
            return str(error)

    if form == "csv":
        destination = _table(analyser, files, per or "segment", output, resume)
    elif alone or form == "json":
        destination = _documents(analyser.model, files, form, alone, output, resume)
    else:
        destination = _folder(analyser.model, files, form, output, resume)
    with destination as (write, left):
        batch = Batch(left, work, one_by_one=saves)
        for file, outcome in batch:
            write(file, outcome)
            if isinstance(outcome, str):
                batch.fail(file, outcome)
                continue
            for note in outcome.notes + ([] if outcome.summary.segments else [_NO_SPEECH]):
                batch.say(file, note)
    batch.finish()


def _here(model_name: str | None, team_name: str | None) -> _Analyser:
    model = ready_model(model_name, team_name)
    from webser.engine.timeline import recording

    def run(file: str, progress: Progress, **options: Any) -> Analysis:
        return recording.analyze(model.classifier, file, progress=progress, **options)

    return _Analyser(model.name, model.classifier.manifest, run)


def _as_jobs(model_name: str | None, team_name: str | None, keep_audio: bool) -> _Analyser:
    team = open_team(team_name, to_run="analyze")
    from apps.analysis.services import analysis_of, start_analysis
    from apps.registry.services import choose
    from webser.cli.following import run_here
    from webser.engine.model.manifest import Manifest

    def run(file: str, _: Progress, **options: Any) -> Analysis:
        def start() -> Any:
            return start_analysis(model, Path(file), keep_audio=keep_audio, **options).job

        return analysis_of(team.recording_set.get(job=run_here(start)))

    model = choose(team, model_name)
    return _Analyser(model.name, Manifest.model_validate(model.manifest), run)


@contextmanager
def _table(
    analyser: _Analyser, files: list[str], per: Any, output: Path | None, resume: bool
) -> Iterator[tuple[Write, list[str]]]:
    from webser.engine.timeline.tables import Table

    def write(file: str, outcome: Analysis | str) -> None:
        about = {"file": shown(file), "model": analyser.model}
        if isinstance(outcome, str):
            add(table.failure(error=outcome, **about))
        else:
            add(table.rows(outcome, **about))

    manifest = analyser.manifest
    table = Table(per, manifest.labels, [scale.name for scale in manifest.ratings])
    with outputs.table_output(output, resume, table.header, analyser.model, files) as (add, left):
        yield write, left


@contextmanager
def _documents(
    model: str, files: list[str], form: str, alone: bool, output: Path | None, resume: bool
) -> Iterator[tuple[Write, list[str]]]:
    """A lone file in any form, or many as a list in JSON."""
    from webser.engine.timeline import exports

    def write(file: str, outcome: Analysis | str) -> None:
        if isinstance(outcome, str):
            if not alone:
                add({"file": shown(file), "model": model, "segments": [], "error": outcome})
        elif alone:
            add(exports.write(form, outcome, file=shown(file), model=model))
        else:
            add(exports.document(outcome, shown(file), model) | {"error": None})

    add: Callable[[Any], None]
    with (outputs.text_output if alone else outputs.json_list)(output, resume) as add:
        yield write, files


@contextmanager
def _folder(
    model: str, files: list[str], form: str, output: Path | None, resume: bool
) -> Iterator[tuple[Write, list[str]]]:
    from webser.engine.storage import atomic
    from webser.engine.timeline import exports

    def write(file: str, outcome: Analysis | str) -> None:
        if not isinstance(outcome, str):
            with atomic(places[file]) as scratch:
                text = exports.write(form, outcome, file=shown(file), model=model)
                scratch.write_text(text, "utf-8")

    if output is None or output.is_file():
        raise click.UsageError(f"A {form} file holds one recording. Name a folder with --output.")
    places = outputs.places_in(output, files, f".{form}", resume)
    yield write, list(places)

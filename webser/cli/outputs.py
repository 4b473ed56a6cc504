"""Where a command's results go as they come: stdout, one file, or a folder with a file for each."""

import csv
import json
import os
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import IO, Any

import click

from webser.cli.batch import shown
from webser.engine.errors import WebserError

output_option = click.option(
    "--output", "-o", type=click.Path(path_type=Path), help="Write here, and not to stdout."
)
resume_option = click.option(
    "--resume", is_flag=True, help="Carry on with --output, and skip the files that it has."
)


def choose_form(
    form: str | None, as_json: bool, output: Path | None, offered: Sequence[str], default: str
) -> str:
    """What is asked for, or else what the output's extension says."""
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {form}, not both.")
    by_suffix = {f".{name.lower()}": name for name in offered}
    named = by_suffix.get(output.suffix.lower()) if output else None
    return "json" if as_json else form or named or default


@contextmanager
def _opened(output: Path | None, mode: str, encoding: str = "utf-8") -> Iterator[IO[str]]:
    if output is None:
        yield sys.stdout
        return
    try:
        file = output.open(mode, encoding=encoding, newline="")
    except FileExistsError as error:
        raise WebserError(
            f"{output} exists. Choose another path, or add --resume to carry on with a CSV."
        ) from error
    except OSError as error:
        raise WebserError(f"{output}: {error.strerror}. Choose another path.") from error
    with file:
        yield file


def _writer(file: IO[str]) -> Callable[[str], None]:
    def write(text: str) -> None:
        file.write(text)
        file.flush()

    return write


@contextmanager
def text_output(output: Path | None, resume: bool) -> Iterator[Callable[[str], None]]:
    if resume:
        raise click.UsageError("--resume carries on with a CSV or a folder, named by --output.")
    with _opened(output, "x") as file:
        yield _writer(file)


@contextmanager
def json_list(output: Path | None, resume: bool) -> Iterator[Callable[[Any], None]]:
    with text_output(output, resume) as write:
        before = iter(["["])
        yield lambda document: write(next(before, ",\n") + json.dumps(document))
        write("]\n")


@contextmanager
def table_output(
    output: Path | None, resume: bool, header: Sequence[str], model: str, files: Sequence[str]
) -> Iterator[tuple[Callable[[Sequence[Sequence[Any]]], None], list[str]]]:
    """Gives a function that adds one file's rows, and the files that are still to do."""
    from webser.engine.sheets import csv_lines

    if resume and not output:
        raise click.UsageError("--resume needs --output.")

    def cell(text: str) -> str:
        return next(csv.reader([csv_lines([[text]])]))[0]

    carries_on = output is not None and resume and output.is_file() and output.stat().st_size > 0
    left = list(files)
    if output and carries_on:
        cells = {cell(shown(name)): name for name in files}
        done = _keep_whole_files(output, header, cell(model), cells)
        left = [name for written, name in cells.items() if written not in done]
    # Excel needs the byte order mark, and a pipe does not.
    with _opened(output, "a" if resume else "x", "utf-8-sig") as file:
        write = _writer(file)
        if not carries_on:
            write(csv_lines([header]))
        yield lambda rows: write(csv_lines(rows)), left


def _keep_whole_files(
    output: Path, header: Sequence[str], model: str, asked: Container[str]
) -> set[str]:
    """Drop what is asked for again and had failed, or came last and may be cut short. Names the rest."""
    from webser.engine.storage import atomic

    done, refusal = set(), f"{output} was not written with this model and these options."
    with (
        output.open(encoding="utf-8-sig", errors="replace", newline="") as old,
        atomic(output) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as new,
    ):
        scratch.chmod(output.stat().st_mode)
        rows, kept = csv.reader(old), csv.writer(new)
        if next(rows, None) != list(header):
            raise WebserError(refusal)
        kept.writerow(header)
        # A last row that was cut short within its name would otherwise look like another file's.
        whole = (row for row in rows if len(row) == len(header))
        files = (list(own) for _, own in groupby(whole, lambda row: row[0]))
        for own, following in pairwise(chain(files, [[]])):
            first = dict(zip(header, own[0], strict=True))
            if first["model"] != model:
                raise WebserError(refusal)
            if first["file"] not in asked or (following and not first.get("error")):
                kept.writerows(own)
                done.add(first["file"])
    return done


def places_in(folder: Path, files: Sequence[str], suffix: str, resume: bool) -> dict[str, Path]:
    """Where each file's own result goes, in folders like theirs. To resume, only those still to do."""
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100  (Links keep their names.)
    top = os.path.commonpath([path.parent for path in paths])
    owners: dict[Path, str] = {}
    for file, path in zip(files, paths, strict=True):
        place = folder / path.relative_to(top).with_suffix(suffix)
        if owners.setdefault(place, file) != file:
            raise WebserError(f"{owners[place]} and {file} would both make {place}. Rename one.")
        if place.exists() and not resume:
            raise WebserError(f"{place} exists. Choose another folder, or add --resume.")
    return {file: place for place, file in owners.items() if not place.exists()}

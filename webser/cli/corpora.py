"""`webser import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from webser.cli.common import json_option, open_team, pairs, show, team_option
from webser.engine.errors import WebserError

_LISTED = 10


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, help="The corpus's name.")
@click.option("--add", is_flag=True, help="Add to the corpus of that name.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="ROLE=FIELD",
    help='Where a label is, such as "emotion=part 2" or "speaker=Talker".',
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="OLD=NEW",
    help="Rename a label, or with OLD= leave it out.",
)
@click.option(
    "--rating",
    "ratings",
    multiple=True,
    metavar="FIELD",
    help='A column of ratings, in place of all numeric ones. "" reads none.',
)
@click.option(
    "--encoding",
    "encodings",
    multiple=True,
    metavar="SHEET=ENCODING",
    help="For a sheet that is not Unicode, such as labels.csv=cp1252.",
)
@click.option(
    "--plain", is_flag=True, help="Take every file as plain speech, which counts as neutral."
)
@team_option
@json_option
def import_corpus(
    path: Path,
    name: str,
    add: bool,
    fields: tuple[str, ...],
    labels: tuple[str, ...],
    ratings: tuple[str, ...],
    encodings: tuple[str, ...],
    plain: bool,
    team_name: str | None,
    as_json: bool,
) -> None:
    """Import a corpus from a folder, a zip or a tar archive."""
    team = open_team(team_name, to_run="import")
    from apps.corpora.previews import understood
    from apps.corpora.services import start_import
    from apps.jobs.models import State
    from apps.jobs.services import cancel
    from webser.cli.following import run_here
    from webser.engine.corpora.records import Choices

    named = [field for field in ratings if field] if ratings else None
    choices = Choices(
        pairs(fields, "--field"),
        pairs(labels, "--label"),
        plain,
        named,
        pairs(encodings, "--encoding"),
    )
    job = run_here(lambda: start_import(team, path, name=name, add=add, choices=choices))
    if job.state == State.ASKING:
        cancel(job)
        raise WebserError(f"{job.error} {_how_to_answer(job.result)}")
    corpus = team.corpus_set.get(pk=job.result["corpus"])
    summary = corpus.summary
    document = {key: summary[key] for key in ("clips", "speakers", "warnings")} | {
        "emotions": dict(summary["emotions"]),
        "splits": dict(summary["splits"]),
        "ratings": [rating["name"] for rating in summary["ratings"]],
        "read_from": dict(understood(Choices(**corpus.choices))),
        "flagged": dict(summary["flags"]),
        "skipped": job.result["skipped"],
    }
    show(document, "\n".join(filter(None, _lines(corpus.name, document))), as_json)


def _how_to_answer(preview: dict[str, Any]) -> str:
    for sheet, samples in preview["undecoded"].items():
        offered = "; ".join(f"{encoding} ({sample})" for encoding, sample in samples.items())
        return f'Use --encoding "{sheet}=ENCODING", with the one that reads right: {offered}.'
    offered = "; ".join(f"{name} ({', '.join(seen[:3])})" for name, seen in preview["values"][:30])
    return (
        'Use --field "ROLE=FIELD", such as --field "speaker=part 1" (or "speaker=" for none), '
        f"and --rating FIELD. The fields are: {offered}."
    )


def _lines(name: str, document: dict[str, Any]) -> Iterator[str]:
    yield f"{name}: {document['clips']:,} clips, {document['speakers']:,} speakers"
    for counts in (document["emotions"], document["splits"]):
        yield ", ".join(f"{label} {count:,}" for label, count in counts.items())
    yield "Read " + ", ".join(f"{role} from “{at}”" for role, at in document["read_from"].items())
    yield from document["warnings"]
    yield from (f"Flagged as {flag}: {count:,}" for flag, count in document["flagged"].items())
    skipped = document["skipped"]
    yield from (f"Skipped {item['file']}: {item['reason']}" for item in skipped[:_LISTED])
    if len(skipped) > _LISTED:
        yield f"…and {len(skipped) - _LISTED:,} more skipped files. --json lists them all."

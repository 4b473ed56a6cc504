"""`webser import`."""

from pathlib import Path

import click

from webser.cli.common import json_option, open_team, pairs, show, team_option
from webser.engine.errors import WebserError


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
    plain: bool,
    team_name: str | None,
    as_json: bool,
) -> None:
    """Import a corpus from a folder, a zip or a tar archive."""
    team = open_team(team_name, to_run="import")
    from apps.corpora.services import start_import
    from apps.jobs.models import State
    from apps.jobs.services import cancel
    from webser.cli.following import run_here
    from webser.engine.corpora.records import Choices

    choices = Choices(pairs(fields, "--field"), pairs(labels, "--label"), plain)
    job = run_here(lambda: start_import(team, path, name=name, add=add, choices=choices))
    if job.state == State.ASKING:
        cancel(job)
        offered = "; ".join(
            f"{field} ({', '.join(seen[:3])})" for field, seen in job.result["values"][:20]
        )
        raise WebserError(
            f'{job.error} Say so with --field "emotion=FIELD" and --field "speaker=FIELD" '
            f'(or "speaker=" for none). The fields are: {offered}.'
        )
    summary, skipped = team.corpus_set.get(pk=job.result["corpus"]).summary, job.result["skipped"]
    document = {key: summary[key] for key in ("clips", "speakers", "warnings")} | {
        "emotions": dict(summary["emotions"]),
        "flagged": dict(summary["flags"]),
        "skipped": skipped,
    }
    lines = [
        f"{name}: {summary['clips']:,} clips, {summary['speakers']:,} speakers",
        ", ".join(f"{emotion} {count:,}" for emotion, count in summary["emotions"]),
        *summary["warnings"],
        *(f"Flagged as {flag}: {count:,}" for flag, count in summary["flags"]),
        *(f"Skipped {item['file']}: {item['reason']}" for item in skipped[:10]),
        *[f"…and {len(skipped) - 10:,} more skipped files. --json lists them all."]
        * (len(skipped) > 10),
    ]
    show(document, "\n".join(lines), as_json)

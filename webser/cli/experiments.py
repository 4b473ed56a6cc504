"""`webser train`, `webser evaluate` and `webser recipes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webser.cli.common import existing_file, json_option, open_team, pairs, show, team_option
from webser.engine.progress import rough_duration

if TYPE_CHECKING:
    from apps.jobs.models import Job

stress_option = click.option(
    "--stress", is_flag=True, help="Also score on telephone, noisy, reverberant and quiet sound."
)


class _ManyCorpora(click.Command):
    """Takes `--corpus a b` as well as `--corpus a --corpus b`, once the recipe has been named."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            listing = (
                len(spread) > 2
                and spread[-2] in ("--corpus", "--plain", "--test")
                and not args[0].startswith("-")
            )
            spread += [spread[-2], arg] if listing and not arg.startswith("-") else [arg]
        return super().parse_args(context, spread)


def _show_results(job: "Job", as_json: bool) -> None:
    from apps.experiments.documents import result_document
    from apps.experiments.models import Result

    results = list(Result.objects.filter(pk__in=job.result["results"]))
    warnings = results[0].run.warnings if results[0].run else []
    lines = []
    for result in results:
        low, high = result.scores["uar_interval"]
        kind = ", ".join(
            filter(None, [result.get_protocol_display().lower(), result.get_stress_display()])
        )
        lines.append(
            f"{result} ({kind}; {result.clips:,} clips): UAR {result.uar:.1%} "
            f"(95% interval {low:.1%} to {high:.1%}), accuracy {result.accuracy:.1%}"
        )
        if not result.stress:
            lines += [f"  {warning}" for warning in result.warnings]
            lines += [
                f"  Left out, as the model lacks it: {name} ({n:,} clips)"
                for name, n in result.left_out.items()
            ]
    first, *others = map(result_document, results)
    show(
        first | {"notes": first["notes"] + warnings, "others": others},
        "\n".join(lines + warnings),
        as_json,
    )


@click.command(cls=_ManyCorpora)
@click.argument("recipe")
@click.option(
    "--corpus",
    "corpora",
    multiple=True,
    required=True,
    metavar="NAME…",
    help="The corpora to train on.",
)
@click.option(
    "--plain",
    "plain_corpora",
    multiple=True,
    metavar="NAME…",
    help="Everyday speech, from which a Whisper recipe learns what to ignore.",
)
@click.option("--name", default="", help="The model's name. By default, the recipe's.")
@click.option(
    "--protocol",
    type=click.Choice(["speakers", "random", "corpus"]),
    default="speakers",
    show_default=True,
    help="Score on unseen speakers, on a random fifth, or on the --test corpora alone.",
)
@click.option(
    "--folds",
    "fold_path",
    type=existing_file,
    metavar="CSV",
    help="A sheet of speaker (or file) and fold.",
)
@click.option(
    "-k",
    "folds",
    type=int,
    default=5,
    show_default=True,
    help="Speaker folds; 0 is one speaker out.",
)
@click.option(
    "--test",
    "test_corpora",
    multiple=True,
    metavar="NAME…",
    help="Corpora to test the final model on.",
)
@click.option("--emotions", default="", metavar="A,B,C", help="Keep only these classes.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change a setting; see `webser recipes`.",
)
@click.option(
    "--cpu-preset", is_flag=True, help="Use the recipe's quick settings in place of the paper's."
)
@click.option(
    "--noise",
    type=existing_file,
    help="A noise recording, for stress tests and EmoRec2's augmentation.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--keep-model/--scores-only", default=True, help="Whether to refit on all clips, for serving."
)
@click.option("--gpu", "needs_gpu", is_flag=True, help="Leave the run to a worker that has a GPU.")
@stress_option
@team_option
@json_option
def train(
    fold_path: Path | None,
    emotions: str,
    settings: tuple[str, ...],
    noise: Path | None,
    team_name: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train and score a recipe, and keep the model."""
    team = open_team(team_name, to_run="train")
    from apps.experiments.services import start_run
    from apps.experiments.spec import RunSpec
    from webser.cli.following import run_here
    from webser.engine.data.fold_file import read_fold_file
    from webser.engine.recipes import get_recipe

    spec = RunSpec.checked(
        fold_file=read_fold_file(fold_path.name, fold_path.read_bytes()) if fold_path else None,
        emotions=[name for name in emotions.split(",") if name.strip()],
        settings=pairs(settings, "--set"),
        **options,
    )

    def start() -> "Job":
        job = start_run(team, spec, noise=noise.read_bytes() if noise else None).job
        assert job
        hint = (
            " --cpu-preset is far quicker."
            if get_recipe(spec.recipe).cpu_preset and not spec.cpu_preset
            else ""
        )
        click.echo(
            f"{job}: roughly {rough_duration(job.payload['estimate'])} on two cores.{hint}",
            err=True,
        )
        return job

    _show_results(run_here(start), as_json)


@click.command()
@click.argument("model")
@click.option("--corpus", required=True, metavar="NAME")
@stress_option
@team_option
@json_option
def evaluate(model: str, corpus: str, stress: bool, team_name: str | None, as_json: bool) -> None:
    """Score a trained model on a corpus."""
    team = open_team(team_name, to_run="evaluate")
    from apps.corpora.models import Corpus
    from apps.experiments.services import start_evaluation
    from apps.registry.services import choose
    from apps.teams.access import named
    from webser.cli.following import run_here

    job = run_here(
        lambda: start_evaluation(choose(team, model), named(team, Corpus, corpus), stress=stress)
    )
    _show_results(job, as_json)


@click.command()
def recipes() -> None:
    """List the recipes and their settings."""
    from webser.engine.recipes import RECIPES

    for recipe in RECIPES.values():
        click.echo(f"{click.style(recipe.name, bold=True)}: {recipe.summary}")
        for title, settings in (("settings", recipe.defaults), ("--cpu-preset", recipe.cpu_preset)):
            if settings:
                click.echo(
                    f"    {title}: {' '.join(f'{name}={value}' for name, value in settings.items())}"
                )

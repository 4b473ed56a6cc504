"""`webser train`, `webser evaluate` and `webser recipes`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webser.cli.common import existing_file, json_option, open_team, pairs, team_option
from webser.engine.progress import rough_duration

if TYPE_CHECKING:
    from apps.jobs.models import Job


def _in_a_folder(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"There is no folder {path.parent}.")
    return path


stress_option = click.option(
    "--stress", is_flag=True, help="Also score on telephone, noisy, reverberant and quiet sound."
)
predictions_option = click.option(
    "--predictions",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_in_a_folder,
    metavar="CSV",
    help="Write what was said of each test clip to this file.",
)


class _NoRepeats(click.Command):
    """Refuses a second value for an option that takes one. Click would drop the first."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(context).parse_args(list(args))[2])
        for option, times in given.items():
            if times > 1 and isinstance(option, click.Option) and not option.multiple:
                raise click.UsageError(f"{option.opts[0]} can be given only once.", context)
        return super().parse_args(context, args)


class _ManyValues(_NoRepeats):
    """Takes `--corpus a b` as well as `--corpus a --corpus b`, once the recipe has been named."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            listing = (
                len(spread) > 2
                and spread[-2] in ("--corpus", "--plain", "--test", "--seed")
                and not args[0].startswith("-")
            )
            spread += [spread[-2], arg] if listing and not arg.startswith("-") else [arg]
        return super().parse_args(context, spread)


def _lists(options: dict[str, Any]) -> dict[str, Any]:
    """The options that may be repeated, or list their values with commas, as a run's spec has them."""
    from webser.engine.recipes.settings import SEED, several

    settings: dict[str, list[str]] = {}
    for text in options["settings"]:
        ((name, values),) = pairs((text,), "--set").items()
        settings.setdefault(name, []).extend(several([values]))
    seeds = [SEED.parse(seed) for seed in several(options["seed"])] or [0]
    ratings = [name for name in several(options["ratings"]) if name]
    return {
        "settings": settings,
        "seed": seeds if len(seeds) > 1 else seeds[0],
        "emotions": [name for name in several(options["emotions"]) if name],
        "ratings": [] if ratings == ["none"] else ratings or None,
    }


@click.command(cls=_ManyValues)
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
    type=click.Choice(["speakers", "official", "random", "corpus"]),
    default="speakers",
    show_default=True,
    help="Score on unseen speakers, the corpus's own test part, a random fifth, "
    "or on the --test corpora alone.",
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
@click.option("--emotions", multiple=True, metavar="A,B,C", help="Keep only these classes.")
@click.option(
    "--ratings",
    multiple=True,
    metavar="A,B,C",
    help="Learn only these ratings, or `none`. By default, a Whisper recipe learns all.",
)
@click.option("--ratings-only", is_flag=True, help="Learn no emotions.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE,…",
    help="Change a setting; see `webser recipes`. Among several values, validation clips choose.",
)
@click.option(
    "--cpu-preset", is_flag=True, help="Use the recipe's quick settings in place of the paper's."
)
@click.option(
    "--noise",
    type=existing_file,
    help="A noise recording, for stress tests and EmoRec2's augmentation.",
)
@click.option(
    "--seed", multiple=True, metavar="N,…", help="By default 0. With several, the run is repeated."
)
@click.option(
    "--keep-model/--scores-only", default=True, help="Whether to refit on all clips, for serving."
)
@click.option("--gpu", "needs_gpu", is_flag=True, help="Leave the run to a worker that has a GPU.")
@stress_option
@predictions_option
@team_option
@json_option
def train(
    fold_path: Path | None,
    noise: Path | None,
    predictions: Path | None,
    team_name: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train and score a recipe, and keep the model."""
    team = open_team(team_name, to_run="train")
    from apps.experiments.services import start_run
    from apps.experiments.spec import RunSpec
    from webser.cli.following import run_here
    from webser.cli.scores import show_results
    from webser.engine.data.fold_file import read_fold_file
    from webser.engine.recipes import get_recipe

    spec = RunSpec.checked(
        fold_file=read_fold_file(fold_path.name, fold_path.read_bytes()) if fold_path else None,
        **options | _lists(options),
    )

    def start() -> Job:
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

    show_results(run_here(start), predictions, as_json)


@click.command(cls=_NoRepeats)
@click.argument("model")
@click.option("--corpus", required=True, metavar="NAME")
@stress_option
@predictions_option
@team_option
@json_option
def evaluate(
    model: str,
    corpus: str,
    stress: bool,
    predictions: Path | None,
    team_name: str | None,
    as_json: bool,
) -> None:
    """Score a trained model on a corpus."""
    team = open_team(team_name, to_run="evaluate")
    from apps.corpora.models import Corpus
    from apps.experiments.services import start_evaluation
    from apps.registry.services import choose
    from apps.teams.access import named
    from webser.cli.following import run_here
    from webser.cli.scores import show_results

    job = run_here(
        lambda: start_evaluation(choose(team, model), named(team, Corpus, corpus), stress=stress)
    )
    show_results(job, predictions, as_json)


@click.command()
def recipes() -> None:
    """List the recipes and their settings."""
    from webser.engine.recipes import catalogue

    for recipe in catalogue().values():
        click.echo(f"{click.style(recipe.name, bold=True)}: {recipe.summary}")
        for title, settings in (("settings", recipe.defaults), ("--cpu-preset", recipe.cpu_preset)):
            if settings:
                click.echo(
                    f"    {title}: {' '.join(f'{name}={value}' for name, value in settings.items())}"
                )

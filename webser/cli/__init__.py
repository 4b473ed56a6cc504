"""The `webser` command.

Django and the engine are imported inside each command, so that `--help` and mistakes in the
arguments are answered at once.
"""

import sys
from typing import Any

import click
from click.core import ParameterSource

from webser.cli import corpora, experiments, listing, models, operations, recordings, speech


@click.group(
    invoke_without_command=True,
    params=list(operations.serve.params),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="webser")
@click.pass_context
def webser(context: click.Context, /, **serving: Any) -> None:
    """Speech emotion recognition. With no command, start the dashboard and its workers."""
    if context.invoked_subcommand is None:
        context.invoke(operations.serve, **serving)
    elif given := [
        n for n in serving if context.get_parameter_source(n) != ParameterSource.DEFAULT
    ]:
        raise click.UsageError(f"--{given[0]} goes with no command, or after `serve`.")


for _module in (corpora, experiments, listing, models, operations, recordings, speech):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            webser.add_command(_command)


def main() -> None:
    """Run a command. Every refusal is one line on stderr."""
    try:
        if sys.platform == "win32":
            raise click.ClickException(
                "webser does not run on Windows itself. Install it in WSL 2: `wsl --install`."
            )
        sys.exit(webser(prog_name="webser", standalone_mode=False))
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except click.Abort:
        message, status = "Interrupted.", 130
    except Exception as error:
        from apps.jobs.failures import explain

        if not (message := explain(error)):
            raise
        status = 1
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(status)

"""Showing how far a command is, on stderr."""

import sys
import time

import click

from webser.engine.progress import rough_duration


class Meter:
    """One line that is rewritten on a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        self._live, self._shown_at = sys.stderr.isatty(), -60.0

    def __call__(self, stage: str, fraction: float, seconds_left: float | None = None) -> None:
        if time.monotonic() - self._shown_at < (0.1 if self._live else 5):
            return
        self._shown_at = time.monotonic()
        line = f"{fraction:4.0%}  {stage}" + (
            f", about {rough_duration(seconds_left)} left" if seconds_left else ""
        )
        click.echo(f"\r\x1b[K{line}" if self._live else line, err=True, nl=not self._live)

    def clear(self) -> None:
        if self._live:
            click.echo("\r\x1b[K", err=True, nl=False)

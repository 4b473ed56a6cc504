"""Going through many files on every core, past any that are bad."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from webser.cli.meter import Meter
from webser.engine.errors import AudioError
from webser.engine.parallel import core_count, thread_map
from webser.engine.progress import Progress

paths_argument = click.argument("paths", nargs=-1, required=True, metavar="PATH…")

_QUIET_SECONDS = 1
"""Work that is over sooner shows no progress."""


def find_sounds(paths: Sequence[str]) -> list[str]:
    """Files as they are named, and the audio and video under folders. Each comes once."""
    from webser.engine.corpora.files import MEDIA_SUFFIXES, files_under

    found = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(path)
            continue
        under = [Path(path, name) for name in files_under(Path(path))]
        if not (sounds := [str(file) for file in under if file.suffix.lower() in MEDIA_SUFFIXES]):
            raise AudioError(f"{path} holds no files such as WAV, FLAC or MP3.")
        found += sounds
    return list(dict.fromkeys(found))


def shown(file: str) -> str:
    """A name that is not valid UTF-8 stays distinct from every other."""
    return file.encode(errors="backslashreplace").decode()


class Batch[Result]:
    def __init__(
        self,
        files: Sequence[str],
        work: Callable[[str, Progress], Result],
        *,
        one_by_one: bool = False,
    ) -> None:
        self._files, self._work = files, work
        # A few files each get all the cores, as they may be hours long.
        self._one_by_one = one_by_one or len(files) <= 2 * core_count()
        self._meter, self._began = Meter(), time.monotonic()
        self._under_way: dict[str, float] = {}
        self._done = 0
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._failures: list[str] = []

    def __iter__(self) -> Iterator[tuple[str, Result]]:
        """Each file's result, in order."""
        if self._one_by_one:
            return map(self._one, self._files)
        return thread_map(self._one, self._files, self._stopped)

    def _one(self, file: str) -> tuple[str, Result]:
        result = self._work(file, lambda _, fraction: self._advance(file, fraction))
        with self._lock:
            self._under_way.pop(file, None)
            self._done += 1
        self._advance(None, 0)
        return file, result

    def _advance(self, file: str | None, fraction: float) -> None:
        if self._stopped.is_set():
            raise click.Abort
        with self._lock:
            if file:
                self._under_way[file] = fraction
            whole = (self._done + sum(self._under_way.values())) / len(self._files)
            if whole and (seconds := time.monotonic() - self._began) > _QUIET_SECONDS:
                stage = f"{self._done:,} of {len(self._files):,} files"
                self._meter(stage, whole, seconds * (1 - whole) / whole)

    def say(self, file: str, remark: str) -> None:
        with self._lock:
            self._meter.clear()
            click.echo(f"{shown(file)}: {remark}", err=True)

    def fail(self, file: str, error: str) -> None:
        self._failures.append(f"{shown(file)}: {error}")
        if len(self._files) > 1:
            self.say(file, error)

    def finish(self) -> None:
        """The command fails, now that every good file has its result, if any was bad."""
        self._meter.clear()
        if self._failures:
            more = len(self._failures) - 1
            raise AudioError(self._failures[0] + (f" {more:,} more failed too." if more else ""))

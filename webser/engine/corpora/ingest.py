"""Decoding each listed clip once: to prove that it is sound, to measure it, and to store it."""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.corpora.records import Entry, Limits, Skipped
from webser.engine.errors import AudioError
from webser.engine.parallel import thread_map
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import decode, longest_held, open_audio
from webser.engine.sound.conditioning import require_length
from webser.engine.sound.pcm import to_wav
from webser.engine.storage import atomic

_SILENT_PEAK = 10 ** (-60 / 20)
_CLIPPED_SHARE = 0.01
_SHORT_SECONDS = 0.7


@dataclass(frozen=True, slots=True)
class Sound:
    """A clip that decoded. `fault` is empty, `silent`, `clipped` or `short`."""

    entry: Entry
    digest: str
    seconds: float
    fault: str

    @property
    def name(self) -> str:
        entry = self.entry
        if not entry.start and entry.end is None:
            return entry.file
        return f"{entry.file} [{entry.start:g}-{entry.start + self.seconds:g} s]"


def stored_path(store: Path, digest: str) -> Path:
    return store / digest[:2] / digest


def copy_key(name: str, digest: str) -> int:
    """Equal for two copies of one file. Twins, with the same sound under two names, differ."""
    stem = PurePosixPath(name).stem.casefold()
    return hash((stem.partition(" (")[0].partition(" - copy")[0], digest))


def ingest(
    root: Path,
    entries: Sequence[Entry],
    store: Path,
    *,
    known: Iterable[int] = (),
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Iterator[Sound | Skipped]:
    """Store each entry's sound under its digest. `known` holds the `copy_key` of clips already had."""
    longest = (limits or Limits()).clip_seconds
    by_file: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_file[entry.file].append(entry)
    had = set(known)
    seen: set[tuple[int, str, str]] = set()
    files = thread_map(
        lambda file: _ingest_file(root / file, by_file[file], store, longest), by_file
    )
    for done, items in enumerate(files, 1):
        progress("Reading audio", done / len(by_file))
        for item in items:
            if isinstance(item, Sound):
                key = (copy_key(item.name, item.digest), item.entry.emotion, item.entry.speaker)
                # Under another label it is a conflict to report, unless the team has relabelled it.
                if key in seen or key[0] in had:
                    yield Skipped(item.name, "A copy of a clip that the corpus already has.")
                    continue
                seen.add(key)
            yield item


def _ingest_file(
    path: Path, entries: list[Entry], store: Path, longest: float
) -> list[Sound | Skipped]:
    try:
        if len(entries) == 1 and not entries[0].start and entries[0].end is None:
            return [
                store_sound(entries[0], *decode(path, max_seconds=longest), store, original=path)
            ]
        return list(_ingest_stretches(path, entries, store, longest))
    except AudioError as error:
        return [Skipped(entries[0].file, str(error))]


def _ingest_stretches(
    path: Path, entries: list[Entry], store: Path, longest: float
) -> Iterator[Sound | Skipped]:
    """Cut all the stretches of one recording in a single pass, holding only what is still needed."""
    with open_audio(path) as stream:
        rate, held, held_from = stream.rate, np.zeros(0, np.float32), 0
        longest = longest_held(longest, rate)
        for entry in sorted(entries, key=lambda entry: entry.start):
            first = round(entry.start * rate)
            last = round(min(entry.end or np.inf, entry.start + longest + 1) * rate)
            while True:
                unwanted = min(first - held_from, len(held))
                held, held_from = held[unwanted:], held_from + unwanted
                if held_from + len(held) >= last or (block := next(stream.blocks, None)) is None:
                    break
                held = np.concatenate([held, block])
            samples = held[: last - held_from]
            try:
                if len(samples) > longest * rate:
                    raise AudioError(f"It is longer than {longest:g} s, the limit for one clip.")
                if entry.end and held_from + len(held) < last - rate // 2:
                    raise AudioError("It ends after the file does. Give times in seconds.")
                yield store_sound(entry, samples, rate, store)
            except AudioError as error:
                yield Skipped(entry.file, f"The stretch from {entry.start:g} s: {error}")


def store_sound(
    entry: Entry, samples: Floats, rate: int, store: Path, *, original: Path | None = None
) -> Sound:
    """Keep a clip: as its `original` file where it is a whole one, or else as a new WAV file."""
    require_length(samples, rate)
    hasher = hashlib.sha256(f"{rate}:".encode())
    hasher.update(np.ascontiguousarray(samples).data)
    digest = hasher.hexdigest()[:32]
    target = stored_path(store, digest)
    if not target.exists():
        with atomic(target) as scratch:
            if original:
                shutil.copyfile(original, scratch)
            else:
                scratch.write_bytes(to_wav(samples, rate))
    return Sound(entry, digest, len(samples) / rate, _fault(samples, rate))


def _fault(samples: Floats, rate: int) -> str:
    peak = max(samples.max(), -samples.min())
    if peak < _SILENT_PEAK:
        return "silent"
    if peak > 0.99 and np.mean(np.abs(samples) > 0.99) > _CLIPPED_SHARE:
        return "clipped"
    return "short" if len(samples) < _SHORT_SECONDS * rate else ""

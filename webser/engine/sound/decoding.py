"""Decoding audio and video files by their content: every track, on the file's own clock."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
import soxr
from av.container import InputContainer

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.limits import max_recording_hours
from webser.engine.sound.tracks import BLOCK_FRAMES, RATES, Track

type Source = str | Path | IO[bytes]

# FFmpeg also reads playlists and scripts that name other files and addresses. Only containers
# that hold their own sound are allowed, and no protocol with which to open anything else.
_GUARDS = {
    "format_whitelist": "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,ac3,eac3,amr,wv,ape,nistsphere,"
    "mov,matroska,avi,asf,flv,mpeg,mpegts",
    "protocol_whitelist": "none",
}
_IMPOSTORS = {
    b"version https://git-lfs": "This is a Git LFS pointer, not audio. Run `git lfs pull` first.",
    b"<": "This is an HTML or XML page, not audio. The download probably failed: fetch it again.",
    b"#extm3u": "This is a playlist, not audio. Send the files that it lists.",
    b"ffconcat": "This is a playlist, not audio. Send the files that it lists.",
}
_MAX_TRACKS, _MAX_CHANNELS = 32, 64


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file, as tracks may lie far apart in it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._at = file, 0

    def read(self, size: int = -1) -> bytes:
        self._file.seek(self._at)
        data = self._file.read(size)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._at)
        self._file.seek(offset, whence)
        self._at = self._file.tell()
        return self._at

    def tell(self) -> int:
        return self._at

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True


class AudioFile:
    """An open file. Its channels are numbered from 0, through one track after another."""

    def __init__(self, file: IO[bytes], stack: ExitStack) -> None:
        self._file, self._stack = file, stack
        container = self._open()
        self._unused = [container]
        tracks = {
            number: track.codec_context for number, track in enumerate(container.streams.audio)
        }
        if not tracks:
            raise AudioError("This file has no sound track. Choose a file with sound.")
        readable = {
            number: track
            for number, track in tracks.items()
            if track is not None and track.channels and track.rate in RATES
        }
        if not readable:
            raise AudioError(_why_unreadable(file))
        self.tracks: dict[int, int] = {n: track.channels for n, track in readable.items()}
        """The channels of each track that can be read, by its number from 0."""
        self.channels = sum(self.tracks.values())
        if len(self.tracks) > _MAX_TRACKS or self.channels > _MAX_CHANNELS:
            raise AudioError(
                f"This file has over {_MAX_TRACKS} tracks or {_MAX_CHANNELS} channels. "
                "Export those with speech."
            )
        self.rate: int = max(track.rate for track in readable.values())
        self.seconds = container.duration / av.time_base if container.duration else None
        """What the header claims. A browser's WebM claims nothing."""
        require_short_enough(self.seconds or 0)
        self._notes = {
            number: [f"Track {number + 1} cannot be read, and was left out."]
            for number in tracks.keys() - readable.keys()
        }

    def _open(self) -> InputContainer:
        cursor: Any = _Cursor(self._file)
        try:
            container: InputContainer = av.open(cursor, "r", container_options=_GUARDS)
        except (av.FFmpegError, OSError) as error:
            raise AudioError(_why_unreadable(self._file)) from error
        self._stack.callback(container.close)
        return container

    @property
    def notes(self) -> list[str]:
        """What was lost or left out. It is complete once `blocks` has run to its end."""
        return [note for _, notes in sorted(self._notes.items()) for note in notes]

    def blocks(self, rate: int) -> Iterator[Floats]:
        """The sound from its start, in flat memory. Each block has the shape (frames, channels)."""
        tracks = [self._track(number, rate) for number in self.tracks]
        frames = 0
        for block in tracks[0] if len(tracks) == 1 else _side_by_side(tracks, self.tracks):
            frames += len(block)
            require_short_enough(frames / rate)
            yield block

    def _track(self, number: int, rate: int) -> Iterator[Floats]:
        track = Track(self._unused.pop() if self._unused else self._open(), number)
        for own_rate, run in groupby(track.blocks(), lambda pair: pair[0]):
            blocks = (block for _, block in run)
            yield from _resampled(blocks, own_rate, rate, self.tracks[number])
        prefix = f"Track {number + 1}: " if len(self.tracks) > 1 else ""
        self._notes[number] = [prefix + note for note in track.notes()]


@contextmanager
def open_file(source: Source) -> Iterator[AudioFile]:
    with ExitStack() as stack:
        if isinstance(source, str | Path):
            try:
                source = stack.enter_context(Path(source).open("rb"))
            except OSError as error:
                raise AudioError(f"The file cannot be opened: {error.strerror}.") from error
        yield AudioFile(source, stack)


def require_short_enough(seconds: float) -> None:
    """Silence packs so well that a small file can unpack to more than a disk holds."""
    if seconds > 3_600 * (hours := max_recording_hours()):
        raise AudioError(
            f"This is longer than {hours:g} hours, the limit for one file, in which every lane "
            "counts. Cut it up, or mix its channels."
        )


def _why_unreadable(file: IO[bytes]) -> str:
    if not (head := _Cursor(file).read(64)):
        return "This file is empty. Copy or export it again."
    text = head.lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    return next(
        (reason for start, reason in _IMPOSTORS.items() if text.startswith(start)),
        "This is not an audio or video file that webser can read. Export it as WAV or FLAC.",
    )


def _resampled(
    blocks: Iterator[Floats], rate: int, new_rate: int, channels: int
) -> Iterator[Floats]:
    if rate == new_rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, new_rate, channels)
    for block in blocks:
        yield resampler.resample_chunk(np.ascontiguousarray(block))
    yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)


def even_blocks(blocks: Iterator[Floats], frames: int = BLOCK_FRAMES) -> Iterator[Floats]:
    """The same sound in blocks of one length, but for the last."""
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) >= frames:
            whole, held = np.split(held, [frames])
            yield whole
    if held is not None and len(held):
        yield held


def _side_by_side(tracks: list[Iterator[Floats]], widths: dict[int, int]) -> Iterator[Floats]:
    """A track that ends early goes on as silence."""
    even = [even_blocks(track) for track in tracks]
    ended = [np.zeros((0, width), np.float32) for width in widths.values()]
    while True:
        parts = [next(track, end) for track, end in zip(even, ended, strict=True)]
        if not (frames := max(map(len, parts))):
            return
        yield np.hstack([np.pad(part, ((0, frames - len(part)), (0, 0))) for part in parts])

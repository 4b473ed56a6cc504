"""Reading audio and video files by their content, and changing sample rates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, TypeAlias

import av
import numpy as np
import soxr
from av.container import InputContainer

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.limits import max_recording_hours

Source: TypeAlias = str | Path | IO[bytes]

SPEECH_RATE = 16_000
"""The rate of the speech detector and of every built-in recipe, in Hz."""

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
_BLOCK_FRAMES = 65_536
_RATES = range(4_000, 384_001)
_HIGHEST_HELD_RATE = 96_000
# Tags and padding at either end of a file show up as a few packets that do not decode.
_TOLERATED_PACKETS = 3


@dataclass(frozen=True)
class AudioStream:
    """An open file. Each block has the shape (frames, channels)."""

    rate: int
    channels: int
    seconds: float | None
    """What the header claims. A browser's WebM claims nothing."""
    blocks: Iterator[Floats]


@contextmanager
def open_audio(source: Source) -> Iterator[AudioStream]:
    """Decode a file's first sound track block by block, in flat memory."""
    if isinstance(source, str | Path):
        try:
            file = Path(source).open("rb")  # noqa: SIM115
        except OSError as error:
            raise AudioError(f"The file cannot be opened: {error.strerror}.") from error
        with file, open_audio(file) as stream:
            yield stream
        return
    head = source.read(64)
    source.seek(0)
    try:
        container = av.open(source, "r", container_options=_GUARDS, metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        raise AudioError(_why_unreadable(head)) from error
    with container:
        if not container.streams.audio:
            raise AudioError("This file has no sound track. Choose a file with sound.")
        track = container.streams.audio[0]
        if track.codec_context is None or not track.channels or track.rate not in _RATES:
            raise AudioError(_why_unreadable(head))
        track.codec_context.thread_count = 1
        seconds = container.duration / av.time_base if container.duration else None
        require_short_enough(seconds or 0)
        yield AudioStream(track.rate, track.channels, seconds, _blocks(container, track))


def require_short_enough(seconds: float) -> None:
    """Silence packs so well that a small file can unpack to more than a disk holds."""
    if seconds > 3_600 * (hours := max_recording_hours()):
        raise AudioError(
            f"This is longer than {hours:g} hours, the limit for one file, in which every lane "
            "counts. Cut it up, or mix its channels."
        )


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "This file is empty. Copy or export it again."
    text = head.lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    return next(
        (reason for start, reason in _IMPOSTORS.items() if text.startswith(start)),
        "This is not an audio or video file that webser can read. Export it as WAV or FLAC.",
    )


def _gathered(container: InputContainer, track: av.AudioStream) -> Iterator[av.AudioFrame]:
    """The decoder's many small frames, joined into few, which are far cheaper to convert."""
    held, bad_packets = av.AudioFifo(), 0
    for packet in container.demux(track):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad_packets += 1
            if bad_packets > _TOLERATED_PACKETS:
                raise
            continue
        for frame in frames:
            frame.pts = None
            held.write(frame)
        while block := held.read(_BLOCK_FRAMES):
            yield block
    if rest := held.read():
        yield rest


def _blocks(container: InputContainer, track: av.AudioStream) -> Iterator[Floats]:
    converter = av.AudioResampler(format="flt", rate=track.rate, threads=1)
    channels, frames = track.channels, 0
    try:
        for frame in chain(_gathered(container, track), [None]):
            for converted in converter.resample(frame):
                block = converted.to_ndarray().astype(np.float32, copy=False).reshape(-1, channels)
                if not np.isfinite(block).all():
                    raise AudioError(
                        "This file holds samples that are not numbers. Export it again."
                    )
                frames += len(block)
                require_short_enough(frames / track.rate)
                yield block
    except (av.FFmpegError, ValueError) as error:
        raise AudioError(
            "This file is damaged part of the way through. Export it again."
        ) from error


def to_mono(block: Floats) -> Floats:
    """The mean of the channels of a (frames, channels) block."""
    mono: Floats = block[:, 0] if block.shape[1] == 1 else block.mean(axis=1)
    return mono


def _mono_blocks(stream: AudioStream, max_seconds: float) -> Iterator[Floats]:
    frames = 0
    for block in stream.blocks:
        frames += len(block)
        if frames > max_seconds * stream.rate:
            raise AudioError(
                f"This is longer than {max_seconds:g} s, the limit for one clip. "
                "Cut it up, or analyse it as a recording."
            )
        yield to_mono(block)


def longest_held(max_seconds: float, rate: int) -> float:
    """The limit for a clip that is held at its own rate, which is lower at the highest rates."""
    return max_seconds * min(1, _HIGHEST_HELD_RATE / rate)


def decode(source: Source, *, max_seconds: float = np.inf) -> tuple[Floats, int]:
    """A whole file as mono samples at its own rate, and that rate."""
    with open_audio(source) as stream:
        blocks = _mono_blocks(stream, longest_held(max_seconds, stream.rate))
        return np.concatenate([np.zeros(0, np.float32), *blocks]), stream.rate


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """Band-limited resampling of mono samples."""
    resampled: Floats = samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
    return resampled


def read_audio(source: Source, *, rate: int = SPEECH_RATE, max_seconds: float = np.inf) -> Floats:
    """A whole file as mono samples at `rate`. It is never held at its own rate, which may be far higher."""
    with open_audio(source) as stream:
        blocks, end = _mono_blocks(stream, max_seconds), np.zeros(0, np.float32)
        if stream.rate == rate:
            return np.concatenate([end, *blocks])
        resampler = soxr.ResampleStream(stream.rate, rate, 1)
        parts = [resampler.resample_chunk(np.ascontiguousarray(block)) for block in blocks]
        return np.concatenate([*parts, resampler.resample_chunk(end, last=True)])

"""One track of a file, as a player would play it: through pauses, changes of format and damage."""

from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError

BLOCK_FRAMES = 65_536
RATES = range(4_000, 384_001)

# These hold no times. FFmpeg makes some up, which go wrong where the format changes.
_WITHOUT_CLOCK = {"wav", "w64", "aiff", "au", "caf", "mp3", "aac", "ac3", "eac3", "amr"}
# In these, nothing but damage makes the clock skip, or the sound end before the header says.
_UNBROKEN = {"flac", "wv", "ape"}
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
# Padding at either end of a file shows up as a few packets that do not decode.
_PADDING_PACKETS = 3
_JITTER_SECONDS, _RESTART_SECONDS = 0.06, 1
_NAMED_SPOTS = 8


class Track:
    def __init__(self, container: InputContainer, number: int) -> None:
        self._container, self._stream = container, container.streams.audio[number]
        self._stream.codec_context.thread_count = 1
        self._channels = self._stream.codec_context.channels
        self._has_clock = container.format.name not in _WITHOUT_CLOCK
        self._is_unbroken = container.format.name in _UNBROKEN
        self._origin = (container.start_time or 0) / av.time_base
        self._claimed = container.duration / av.time_base if container.duration else None
        self._seconds = 0.0
        self._spots: list[float] = []
        """The seconds at which there was damage."""
        self._lost_seconds = 0.0
        self._is_cut_short = False

    def blocks(self) -> Iterator[tuple[int, Floats]]:
        """Each block's rate, and its samples in the shape (frames, channels)."""
        # The decoder's many small frames are joined into few, which are far cheaper to convert.
        held, held_form = av.AudioFifo(), None
        for frame in self._frames():
            rate, gap = frame.rate, self._gap_before(frame)
            if gap < 0:
                continue
            form = (rate, frame.layout.name, frame.format.name)
            if gap or form != held_form:
                yield from self._converted(held.read())
                held, held_form = av.AudioFifo(), form
                for left in range(round(gap * rate), 0, -BLOCK_FRAMES):
                    yield rate, np.zeros((min(left, BLOCK_FRAMES), self._channels), np.float32)
            self._seconds += gap + frame.samples / rate
            frame.pts = None
            held.write(frame)
            while held.samples >= BLOCK_FRAMES:
                yield from self._converted(held.read(BLOCK_FRAMES))
        yield from self._converted(held.read())

    def _frames(self) -> Iterator[av.AudioFrame]:
        bad: list[float] = []
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = [frame for frame in packet.decode() if frame.rate in RATES]
                except av.FFmpegError:
                    if not bytes(packet).startswith(_TAGS):
                        bad.append(float((packet.duration or 0) * (packet.time_base or 0)))
                    continue
                if frames and bad:
                    if self._seconds or len(bad) > _PADDING_PACKETS:
                        self._lose(sum(bad))
                    bad = []
                yield from frames
        except av.FFmpegError, IndexError:
            self._is_cut_short = True
        unheard = (self._claimed or 0) - self._seconds if self._is_unbroken else 0
        self._is_cut_short |= len(bad) > _PADDING_PACKETS or unheard > _JITTER_SECONDS
        if self._is_cut_short and not self._seconds:
            raise AudioError("This file is damaged, and none of it can be read. Export it again.")

    def _gap_before(self, frame: av.AudioFrame) -> float:
        """The silence that keeps a frame on time. Negative if the frame's time has passed."""
        if not self._has_clock or frame.time is None:
            return 0
        due = frame.time - self._origin
        gap = due - self._seconds
        if abs(gap) < _JITTER_SECONDS:
            return 0
        # Files that were joined each have a clock, and damage can garble a time.
        if gap < -_RESTART_SECONDS or due > (self._claimed or np.inf) + _RESTART_SECONDS:
            self._origin += gap
            return 0
        if self._is_unbroken and gap > 0 and self._spots[-1:] != [self._seconds]:
            self._lose(gap)
        return gap

    def _lose(self, seconds: float) -> None:
        self._spots.append(self._seconds)
        self._lost_seconds += seconds

    def _converted(self, frame: av.AudioFrame | None) -> Iterator[tuple[int, Floats]]:
        if frame is None:
            return
        converter = av.AudioResampler(format="flt", rate=frame.rate, threads=1)
        try:
            frames = converter.resample(frame)
        except (av.FFmpegError, ValueError) as error:
            raise AudioError("This file's samples cannot be read. Export it again.") from error
        for converted in frames:
            block = converted.to_ndarray().astype(np.float32, copy=False)
            if not np.isfinite(block).all():
                raise AudioError("This file holds samples that are not numbers. Export it again.")
            yield frame.rate, _with_channels(block.reshape(converted.samples, -1), self._channels)

    def notes(self) -> list[str]:
        notes = []
        if self._spots:
            times = ", ".join(f"{spot:.1f}" for spot in self._spots[:_NAMED_SPOTS])
            more = len(self._spots) - _NAMED_SPOTS
            where = f"{times} s, and in {more} more places" if more > 0 else f"{times} s"
            lost = max(self._lost_seconds, 0.1)
            notes.append(f"The file is damaged at {where}. About {lost:.1f} s of sound was lost.")
        if self._is_cut_short:
            notes.append(f"The file is damaged or cut short after {self._seconds:.1f} s.")
        return notes


def _with_channels(block: Floats, channels: int) -> Floats:
    """A stretch with another number of channels than its track began with is heard on them all."""
    if block.shape[1] == channels:
        return block
    products = block.T @ block
    # A channel of the opposite polarity would cancel the loudest one.
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1).astype(np.float32)
    return np.repeat((block * signs).mean(1, keepdims=True), channels, axis=1)

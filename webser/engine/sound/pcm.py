"""16-bit samples and WAV files: how sound is stored, and sent to a browser."""

import struct

import numpy as np

from webser.engine.arrays import Floats


def to_pcm16(samples: Floats) -> bytes:
    """Little-endian 16-bit samples, clipped at full scale."""
    return np.clip(np.rint(samples * 32_768), -32_768, 32_767).astype("<i2").tobytes()


def from_pcm16(data: bytes) -> Floats:
    return np.asarray(np.frombuffer(data, "<i2") / np.float32(32_768))


def wav_header(size: int, *, rate: int, channels: int = 1) -> bytes:
    """What turns `size` bytes of 16-bit samples into a WAV file.

    Apart from the samples, so that a live recording can simply be appended to.
    """
    size = min(size, 2**32 - 37)
    layout = (1, channels, rate, 2 * channels * rate, 2 * channels, 16)
    return struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVEfmt ", 16, *layout, b"data", size
    )


def to_wav(samples: Floats, rate: int) -> bytes:
    """Mono samples as a WAV file that any browser plays."""
    return wav_header(2 * len(samples), rate=rate) + to_pcm16(samples)

"""Raw samples and WAV files: how sound is stored, streamed, and sent to a browser."""

import struct

import numpy as np

from webser.engine.arrays import Floats


def to_pcm16(samples: Floats) -> bytes:
    """Little-endian 16-bit samples, clipped at full scale."""
    return np.clip(np.rint(samples * 32_768), -32_768, 32_767).astype("<i2").tobytes()


def from_pcm16(data: bytes) -> Floats:
    return np.asarray(np.frombuffer(data, "<i2") / np.float32(32_768))


def from_mulaw(data: bytes) -> Floats:
    """Telephone samples of one byte each, by G.711's μ-law."""
    code = ~np.frombuffer(data, np.uint8)
    size = (((code & 15).astype(np.int32) * 8 + 132) << (code >> 4 & 7)) - 132
    return np.asarray(np.where(code & 128, -size, size) / 32_768, np.float32)


def from_alaw(data: bytes) -> Floats:
    """Telephone samples of one byte each, by G.711's A-law."""
    code = np.frombuffer(data, np.uint8) ^ 0x55
    step, exponent = (code & 15).astype(np.int32) * 16 + 8, code >> 4 & 7
    size = np.where(exponent, (step + 256) << exponent >> 1, step)
    return np.asarray(np.where(code & 128, size, -size) / 32_768, np.float32)


def wav_header(size: int, *, rate: int, channels: int = 1, floats: bool = False) -> bytes:
    """What turns `size` bytes of samples, 16-bit or else 32-bit floats, into a WAV file.

    Apart from the samples, so that a live recording can simply be appended to.
    """
    size = min(size, 2**32 - 37)
    kind, width = (3, 4) if floats else (1, 2)
    layout = (kind, channels, rate, width * channels * rate, width * channels, 8 * width)
    return struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVEfmt ", 16, *layout, b"data", size
    )


def to_wav(samples: Floats, rate: int) -> bytes:
    """Mono samples as a WAV file that any browser plays."""
    return wav_header(2 * len(samples), rate=rate) + to_pcm16(samples)


def to_float_wav(frames: Floats, rate: int) -> bytes:
    """Samples of the shape (frames, channels) as a WAV file that loses nothing."""
    header = wav_header(4 * frames.size, rate=rate, channels=frames.shape[1], floats=True)
    return header + frames.astype("<f4", copy=False).tobytes()

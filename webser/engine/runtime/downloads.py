"""Getting pretrained weights: from Hugging Face once, or from a folder that the user names."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from huggingface_hub import (
    cached_assets_path,
    constants,
    get_session,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.utils import build_hf_headers, httpx  # type: ignore[attr-defined]
from tqdm import tqdm

from webser.engine.arrays import Floats
from webser.engine.errors import ModelError
from webser.engine.progress import Progress, silent, steps
from webser.engine.runtime.pretrained import PART_HASHES, Weights
from webser.engine.storage import make_once

Tensors = Callable[[str], Floats]
"""Gives a pretrained tensor by its name."""

_FILE = "model.safetensors"
_HEADER_BYTES = 2**17

# The environment may set a timeout of years, on which httpcore2 2.19 overflows.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


def fetch(weights: Weights, parts: Sequence[str] = (), progress: Progress = silent) -> Tensors:
    """The checked tensors. If `parts` gives the starts of their names, only those may be fetched."""
    whole = _at_hand(weights)
    if not whole and parts and PART_HASHES.get(weights, {}).keys() >= set(parts):
        return _reader(_download_parts(weights, parts, progress))
    whole = whole or _download_whole(weights, progress)
    with whole.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != weights.sha256:
            raise ModelError(
                f"{whole} is damaged, or is not {weights.repository}. Delete it and try again."
            )
    return _reader([whole])


def _reader(paths: Sequence[Path]) -> Tensors:
    files: list[Any] = [safetensors.safe_open(path, "np") for path in paths]
    holder = {name: file for file in files for name in file.offset_keys()}
    return lambda name: np.asarray(holder[name].get_tensor(name), np.float32)


def _at_hand(weights: Weights) -> Path | None:
    """The whole file in `WEBSER_WEIGHTS` if that is set, or else in the hub's cache if it is there."""
    if folder := os.environ.get("WEBSER_WEIGHTS"):
        path = Path(folder).expanduser() / weights.repository / _FILE
        if not path.is_file():
            raise ModelError(f"WEBSER_WEIGHTS is set, but {path} is missing. {_by_hand(weights)}")
        return path
    cached = try_to_load_from_cache(weights.repository, _FILE, revision=weights.revision)
    return Path(cached) if isinstance(cached, str) else None


def _by_hand(weights: Weights) -> str:
    return (
        f"Save https://huggingface.co/{weights.repository}/resolve/{weights.revision}/{_FILE} as "
        f"{weights.repository}/{_FILE} in a folder, and set WEBSER_WEIGHTS to that folder."
    )


@contextmanager
def _explained(weights: Weights) -> Iterator[None]:
    try:
        yield
    except (OSError, httpx.HTTPError) as error:
        raise ModelError(
            f"{weights.repository} could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the connection and the free disk space, then "
            f"retry. Without a connection: {_by_hand(weights)}"
        ) from error


def _download_whole(weights: Weights, progress: Progress) -> Path:
    stage = f"Downloading {weights.repository}"

    class Relay(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            super().update(n)
            progress(stage, self.n / (self.total or float("inf")))

    progress(stage, 0)
    with _explained(weights):
        path = hf_hub_download(
            weights.repository, _FILE, revision=weights.revision, tqdm_class=Relay
        )
    return Path(str(path))


def _read_range(weights: Weights, span: range, received: Callable[[int], None]) -> bytes:
    url = hf_hub_url(weights.repository, _FILE, revision=weights.revision)
    headers = build_hf_headers() | {"Range": f"bytes={span.start}-{span.stop - 1}"}
    data = bytearray()
    with get_session().stream(
        "GET",
        url,
        headers=headers,
        follow_redirects=True,
        timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
    ) as response:
        if response.raise_for_status().status_code != HTTPStatus.PARTIAL_CONTENT:
            raise ModelError(f"The server does not send parts of a file. {_by_hand(weights)}")
        for chunk in response.iter_bytes(2**20):
            data += chunk
            received(len(data))
    return bytes(data)


def _download_parts(weights: Weights, parts: Sequence[str], progress: Progress) -> list[Path]:
    """Each part is checked, and then kept as a whole file, so an interrupted download resumes."""
    folder = cached_assets_path("webser", weights.repository, weights.revision)
    paths = [folder / f"{part.rstrip('.')}.safetensors" for part in parts]
    with _explained(weights):
        for (part, path), step in steps(progress, list(zip(parts, paths, strict=True))):
            make_once(path, partial(_download_part, weights, part, step), step)
    return paths


def _download_part(weights: Weights, part: str, progress: Progress) -> bytes:
    stage = f"Downloading {weights.repository}"
    damaged = ModelError(f"The download of {weights.repository} arrived damaged. Try again.")
    start = _read_range(weights, range(_HEADER_BYTES), lambda _: progress(stage, 0))
    body = 8 + int.from_bytes(start[:8], "little")
    try:
        tensors = {
            name: about
            for name, about in json.loads(start[8:body]).items()
            if name.startswith(part)
        }
    except ValueError as error:
        raise damaged from error
    edges = [edge for about in tensors.values() for edge in about["data_offsets"]]
    first, span = min(edges), range(body + min(edges), body + max(edges))
    data = _read_range(weights, span, lambda count: progress(stage, count / len(span)))
    if hashlib.sha256(data).hexdigest() != PART_HASHES[weights][part]:
        raise damaged
    return safetensors.numpy.save(
        {
            name: np.ndarray(about["shape"], "<f4", data, about["data_offsets"][0] - first)
            for name, about in tensors.items()
        }
    )

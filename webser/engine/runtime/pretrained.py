"""Pretrained weights: fetched from Hugging Face once, or read from a folder that the user names."""

import hashlib
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from webser.engine.errors import ModelError
from webser.engine.progress import Progress, silent
from webser.engine.storage import atomic, home

_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    """One exact file. A model trained on these weights is never served with any others."""

    repository: str
    revision: str
    sha256: str

    def fetch(self, progress: Progress = silent) -> Path:
        """The checked file: from `WEBSER_WEIGHTS` if that is set, or else from the hub's cache."""
        if folder := os.environ.get("WEBSER_WEIGHTS"):
            path = Path(folder).expanduser() / self.repository / _FILE
            if not path.is_file():
                raise ModelError(f"WEBSER_WEIGHTS is set, but {path} is missing. {self._by_hand}")
        else:
            path = self._download(progress)
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise ModelError(
                    f"{path} is damaged, or is not {self.repository}. Delete it and try again."
                )
        return path

    @property
    def _by_hand(self) -> str:
        return (
            f"Save https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE} as "
            f"{self.repository}/{_FILE} in a folder, and set WEBSER_WEIGHTS to that folder."
        )

    def _download(self, progress: Progress) -> Path:
        # Imported here because only the first use needs them, and they take 0.3 s.
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        stage = f"Downloading {self.repository}"

        class Relay(tqdm):  # type: ignore[misc]
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"file": io.StringIO(), "disable": False})

            def update(self, n: float = 1) -> None:
                super().update(n)
                progress(stage, self.n / (self.total or float("inf")))

        progress(stage, 0)
        try:
            path = hf_hub_download(self.repository, _FILE, revision=self.revision, tqdm_class=Relay)
        except Exception as error:  # The hub's client passes on its HTTP library's own errors.
            raise ModelError(
                f"{self.repository} could not be downloaded from Hugging Face "
                f"({type(error).__name__}). Check the connection and the free disk space, then "
                f"retry. Without a connection: {self._by_hand}"
            ) from error
        return Path(str(path))


def derived_path(name: str) -> Path:
    """Where a graph that was built from pretrained weights is kept."""
    return home() / "pretrained" / f"{name}.onnx"


def build_once(path: Path, build: Callable[[], bytes], progress: Progress) -> None:
    """Write `path` unless it exists. Of several processes that want it, one builds and the rest wait."""
    while not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0.5):
                if not path.exists():
                    with atomic(path) as scratch:
                        scratch.write_bytes(build())
        except Timeout:
            progress("Waiting for another job's download", 0)


WHISPER_BASE = Weights(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
)
WHISPER_SMALL = Weights(
    "openai/whisper-small",
    "973afd24965f72e36ca33b3055d56a652f456b4d",
    "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
)
WHISPER_LARGE = Weights(
    "openai/whisper-large-v3-turbo",
    "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
)
IMAGENET = {
    "vgg16": Weights(
        "timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
    "resnet18": Weights(
        "timm/resnet18.tv_in1k",
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
}

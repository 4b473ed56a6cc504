"""What every front end has in common."""

import hashlib
import threading
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.errors import ModelError
from webser.engine.parallel import core_count, in_worker_thread
from webser.engine.progress import Progress, silent, within
from webser.engine.runtime.pretrained import Weights, build_once, derived_path
from webser.engine.runtime.sessions import Session, open_session

_opening = threading.Lock()


class FrontEnd(ABC):
    """Subclasses are frozen dataclasses, whose fields are all that their output depends on."""

    revision: ClassVar[int] = 1
    """Raised whenever the output changes, so that no stale cache entry or model is used."""
    holds_gil: ClassVar[bool] = False
    """Whether it takes processes, rather than threads, to use every core."""

    @abstractmethod
    def __call__(self, samples: Floats, rate: int) -> NDArray[Any]: ...

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self!r}/{self.revision}".encode()).hexdigest()[:16]

    @property
    def pretrained(self) -> Weights | None:
        return None

    def ready(self) -> bool:
        """Whether it can run without `prepare`."""
        return True

    def prepare(self, progress: Progress = silent) -> None:  # noqa: B027
        """Fetch and build whatever it needs. This may take minutes, the first time only."""

    def in_bulk(self) -> "FrontEnd":
        """One with the same output, which may be slow to start if it is then quicker per clip."""
        return self


class GraphFrontEnd(FrontEnd):
    """A front end that runs part of a pretrained network."""

    @property
    @abstractmethod
    def pretrained(self) -> Weights: ...

    @abstractmethod
    def build(self, weights: Path) -> bytes:
        """The ONNX graph, made from the downloaded weights."""

    @property
    def path(self) -> Path:
        return derived_path(f"{Path(self.pretrained.repository).name}-{self.fingerprint}")

    def ready(self) -> bool:
        return self.path.exists()

    def prepare(self, progress: Progress = silent) -> None:
        def build() -> bytes:
            weights = self.pretrained.fetch(within(progress, 0, 0.9))
            progress("Preparing the encoder", 0.9)
            return self.build(weights)

        build_once(self.path, build, progress)

    def run(self, values: NDArray[Any]) -> Floats:
        # A lone clip is quickest spread over the cores, and many clips with a core each.
        threads = 1 if in_worker_thread() else min(core_count(), 4)
        with _opening:
            session = _session(self, threads)
        output: Floats = session.run(None, {session.get_inputs()[0].name: values})[0]
        return output


@cache
def _session(front_end: GraphFrontEnd, threads: int) -> Session:
    if not front_end.ready():
        raise ModelError("The model's encoder has not been downloaded yet. Try again once it has.")
    return open_session(front_end.path, threads=threads)

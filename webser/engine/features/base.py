"""What every front end has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from numpy.typing import NDArray
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.errors import ModelError
from webser.engine.progress import Progress, silent, within
from webser.engine.records import Record
from webser.engine.runtime.pretrained import KnownWeights
from webser.engine.runtime.sessions import Network
from webser.engine.storage import home, make_once

if TYPE_CHECKING:
    from webser.engine.runtime.downloads import Tensors

# A front end's values may come from a stranger's model file, so each has bounds.
Window = Annotated[int, Field(ge=64, le=8_192)]
"""A length in samples."""
Hertz = Annotated[float, Field(ge=0, le=24_000)]


class FrontEnd(Record, ABC):
    """Its fields are all that its output depends on, and a model's manifest states them.

    Each subclass has a field `kind`, which names it in stored models. What a released kind computes
    from given values must never change: add a field whose default keeps that, or another kind.
    """

    holds_gil: ClassVar[bool] = False
    """Whether it takes processes, rather than threads, to use every core."""
    ragged: ClassVar[bool] = False
    """Whether its output's first axis is as long as the sound, rather than of one length."""

    @abstractmethod
    def __call__(self, samples: Floats, rate: int) -> NDArray[Any]: ...

    def ready(self) -> bool:
        """Whether it can run without `prepare`."""
        return True

    def prepare(self, progress: Progress = silent) -> None:
        """Fetch and build whatever it needs. This may take minutes, the first time only."""

    def in_bulk(self) -> Callable[[Floats, int], NDArray[Any]]:
        """A function with the same output, which may be slow to start if it is then quicker per clip."""
        return self


class GraphFrontEnd(FrontEnd):
    """A front end that runs part of a pretrained network."""

    weights: KnownWeights

    @property
    def parts(self) -> list[str]:
        """How the names of the tensors that it needs start. Empty if it needs the whole file."""
        return []

    @abstractmethod
    def build(self, tensors: Tensors) -> bytes:
        """The ONNX graph, made from the pretrained tensors."""

    @property
    def path(self) -> Path:
        return (
            home() / "pretrained" / f"{Path(self.weights.repository).name}-{self.fingerprint}.onnx"
        )

    def ready(self) -> bool:
        return self.path.exists()

    def prepare(self, progress: Progress = silent) -> None:
        def build() -> bytes:
            # Only the first use needs the hub's client, which takes 0.3 s to import.
            from webser.engine.runtime.downloads import fetch

            tensors = fetch(self.weights, self.parts, within(progress, 0, 0.9))
            progress("Preparing the encoder", 0.9)
            return self.build(tensors)

        make_once(self.path, build, progress)

    def run(self, values: NDArray[Any]) -> Floats:
        return _network(self)(values)[0]


@cache
def _network(front_end: GraphFrontEnd) -> Network:
    if not front_end.ready():
        raise ModelError("The model's encoder has not been downloaded yet. Try again once it has.")
    return Network(front_end.path)

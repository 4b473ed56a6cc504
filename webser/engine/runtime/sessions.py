"""ONNX Runtime, which serves every model."""

import os
import threading
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.parallel import core_count, in_worker_thread

# ONNX Runtime reads this once, on import, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: bytes | Path, *, threads: int = 1) -> Session:
    """Load a graph for the CPU. A session may be run from several threads at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that keep spinning would take the cores from other streams and from training.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Every input has another length, so a planned memory layout would never be used twice.
    options.enable_mem_pattern = False
    return Session(graph, options, providers=["CPUExecutionProvider"])


class Network:
    """A graph with one input, which is loaded when it is first run."""

    def __init__(self, graph: bytes | Path) -> None:
        self._graph = graph
        self._sessions: dict[int, Session] = {}
        self._opening = threading.Lock()

    def __call__(self, values: NDArray[Any]) -> list[Floats]:
        """The graph's outputs, in order."""
        # A lone clip is quickest spread over the cores, and many clips with a core each.
        threads = 1 if in_worker_thread() else min(core_count(), 4)
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph, threads=threads)
        session = self._sessions[threads]
        outputs: list[Floats] = session.run(None, {session.get_inputs()[0].name: values})
        return outputs

"""ONNX Runtime, which serves every model."""

import json
import os
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.parallel import core_count, in_worker_thread

# ONNX Runtime reads this once, on import, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime import InferenceSession

__all__ = ["TRACE_BYTES", "InferenceSession", "Network", "open_session", "trace"]

TRACE_BYTES = 2**29


def open_session(graph: bytes | Path, *, threads: int = 1) -> InferenceSession:
    """Load a graph for the CPU. A session may be run from several threads at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that keep spinning would take the cores from other streams and from training.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Every input has another length, so a planned memory layout would never be used twice.
    options.enable_mem_pattern = False
    return InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@cache
def _bound_shared_memory() -> None:
    """Only the sessions that ask for the shared allocator use it."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    # Strategy 1 grows by what is asked for, and not by doubling.
    bounds = onnxruntime.OrtArenaCfg({"max_mem": TRACE_BYTES, "arena_extend_strategy": 1})
    onnxruntime.create_and_register_allocator(memory, bounds)


def trace(graph: bytes, values: NDArray[Any], *, seconds: float) -> list[dict[str, Any]]:
    """Run a graph once, within `TRACE_BYTES` and a time, and give the profile of each operation."""
    _bound_shared_memory()
    options, run = onnxruntime.SessionOptions(), onnxruntime.RunOptions()
    options.intra_op_num_threads, options.log_severity_level, run.log_severity_level = 1, 4, 4
    # Folding constants would run operations outside the bounds.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    with tempfile.TemporaryDirectory() as scratch:
        options.enable_profiling, options.profile_file_prefix = True, f"{scratch}/trace"
        session = InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        timer = threading.Timer(seconds, setattr, (run, "terminate", True))
        timer.start()
        try:
            session.run(None, {session.get_inputs()[0].name: values}, run)
        finally:
            timer.cancel()
            events = json.loads(Path(session.end_profiling()).read_bytes())
    return [event["args"] for event in events if "output_type_shape" in event["args"]]


class Network:
    """A graph with one input, which is loaded when it is first run."""

    def __init__(self, graph: bytes | Path) -> None:
        self._graph = graph
        self._sessions: dict[int, InferenceSession] = {}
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

"""ONNX Runtime, which serves every model."""

import os
from pathlib import Path
from typing import TypeAlias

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

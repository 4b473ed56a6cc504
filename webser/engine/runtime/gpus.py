"""Finding GPUs, without loading TensorFlow into this process."""

import os
import shutil
import subprocess
import sys

from webser.engine.errors import WebserError

_ASK_TENSORFLOW = """
from webser.engine.runtime.tensorflow_setup import tf
for gpu in tf.config.list_physical_devices("GPU"):
    print("GPU:", tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name))
"""


def gpu_names() -> list[str]:
    """The NVIDIA GPUs of this machine, or none if they are hidden from this process."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.splitlines() if listed.returncode == 0 else []


def usable_gpus() -> list[str]:
    """Those that TensorFlow can use: it may lack CUDA's libraries. It is asked only if there are any."""
    if not gpu_names():
        return []
    command = [sys.executable, "-P", "-c", _ASK_TENSORFLOW]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    return [line.removeprefix("GPU: ") for line in lines if line.startswith("GPU: ")]


def keep_only(number: int) -> None:
    """Hide all but one of the GPUs that this process may use, from it and from its children."""
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = allowed.split(",") if allowed else [str(at) for at in range(len(gpu_names()))]
    if number >= len(devices):
        raise WebserError(f"There is no GPU {number}: this process may use {len(devices)}.")
    if allowed is None:
        # As nvidia-smi counts them.
        os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    os.environ["CUDA_VISIBLE_DEVICES"] = devices[number].strip()

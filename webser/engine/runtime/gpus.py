"""Finding GPUs without the seconds that it takes to load TensorFlow."""

import os
import shutil
import subprocess


def gpu_names() -> list[str]:
    """The NVIDIA GPUs of this machine, or none if they are hidden from this process."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.splitlines() if listed.returncode == 0 else []

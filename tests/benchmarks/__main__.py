"""`python -m tests.benchmarks [NAME…]` measures webser on real speech. It prints, and asserts no speed."""

import importlib
import sys
import tempfile
from pathlib import Path

import tests.settings  # noqa: F401  (It points WEBSER_HOME at a scratch folder.)

NAMES = (
    "inference",
    "recipes",
    "features",
    "importing",
    "pages",
    "commands",
    "recordings",
    "live",
    "microphone",
    "personal",
    "starter",
    "speakers",
    "toolkit",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(NAMES)}.")
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            importlib.import_module(f"tests.benchmarks.{name}").run(Path(scratch))

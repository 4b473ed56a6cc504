"""The workers that `webser serve` starts, watches and takes down with it."""

import logging
import subprocess
import sys
import threading
import time

log = logging.getLogger(__name__)

# Training has a worker of its own, so that imports and analyses never wait behind it.
_WORKERS = (("--queue", "default", "--concurrency", "2"), ("--queue", "training"))


def _keep_running(options: tuple[str, ...]) -> None:
    command = [sys.executable, "-P", "-m", "webser", "worker", "--embedded", *options]
    while True:
        # The worker ends itself when its stdin closes, which happens however this process ends.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            log.warning("A worker exited with status %s. Starting another.", worker.wait())
        time.sleep(1)


def start_workers() -> None:
    for options in _WORKERS:
        threading.Thread(target=_keep_running, args=(options,), daemon=True).start()

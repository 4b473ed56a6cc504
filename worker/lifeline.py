"""Making a child process end with its parent, even if that parent is killed."""

import os
import signal
import threading


def end_with_parent() -> None:
    """Kill this process's group once stdin, whose other end the parent holds, closes."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()

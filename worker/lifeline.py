"""Making a child process end with its parent, even if that parent is killed."""

import os
import signal
import threading
from queue import SimpleQueue


def end_with_parent() -> SimpleQueue[bytes]:
    """Kill this process's group once stdin, whose other end the parent holds, closes.

    Whatever the parent writes until then arrives in the queue.
    """
    messages: SimpleQueue[bytes] = SimpleQueue()

    def watch() -> None:
        while message := os.read(0, 512):
            messages.put(message)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    return messages

"""Ordered parallel mapping in bounded memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

THREAD_NAME = "webser-core"
"""Marks the threads of a pool that has one for each core."""


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_worker_thread() -> bool:
    """Whether this code has one core to itself, the others being for its sibling threads."""
    return threading.current_thread().name.startswith(THREAD_NAME)


def spread[In, Out](function: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """`thread_map`, unless the other cores already have work of their own."""
    return map(function, items) if in_worker_thread() else thread_map(function, items)


def thread_map[In, Out](
    function: Callable[[In], Out], items: Iterable[In], stopped: threading.Event | None = None
) -> Iterator[Out]:
    """Like `map`, on every core. Unlike `Executor.map`, it reads only a few items ahead.

    `stopped` is set when no more results are wanted, so that long calls can end early.
    """
    workers, waiting = core_count(), iter(items)
    with ThreadPoolExecutor(workers, THREAD_NAME) as pool:
        running: deque[Future[Out]] = deque(
            pool.submit(function, item) for item in islice(waiting, 4 * workers)
        )
        try:
            while running:
                running.extend(pool.submit(function, item) for item in islice(waiting, 1))
                yield running.popleft().result()
        finally:
            if stopped:
                stopped.set()
            for future in running:
                future.cancel()

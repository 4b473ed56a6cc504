"""The threads on which live speech is classified, shared fairly by all streams.

Channels' own `sync_to_async` has one thread for every socket, so one slow call would stall all.
"""

import asyncio
import itertools
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from enum import Enum
from functools import cache

from threadpoolctl import threadpool_limits

from webser.engine.model.classifier import Classifier
from webser.engine.parallel import THREAD_NAME, core_count
from webser.engine.timeline.stream import Segment, Utterance
from webser.metrics import LIVE_ANSWERS, LIVE_DROPPED

_STALE_SECONDS = 0.1


class Urgency(Enum):
    """By how many seconds an utterance lets those that come later go first."""

    FINAL = -1
    PROVISIONAL = 0
    AHEAD = 1
    """A final segment of a stream that is running ahead of real time."""


_Task = tuple[float, int, Callable[[], Segment | None], Future[Segment | None]]
_arrival = itertools.count()


def _work(tasks: queue.PriorityQueue[_Task]) -> None:
    while True:
        *_, work, future = tasks.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)


@cache
def _tasks() -> queue.PriorityQueue[_Task]:
    threadpool_limits(1, "blas")
    tasks: queue.PriorityQueue[_Task] = queue.PriorityQueue()
    for _ in range(core_count()):
        threading.Thread(target=_work, args=(tasks,), name=THREAD_NAME, daemon=True).start()
    return tasks


async def classify(
    classifier: Classifier, utterance: Utterance, urgency: Urgency
) -> Segment | None:
    """A final segment is never dropped. A provisional one that has waited is, as `None`."""
    asked = time.monotonic()

    def work() -> Segment | None:
        if urgency is Urgency.PROVISIONAL and time.monotonic() - asked > _STALE_SECONDS:
            LIVE_DROPPED.inc()
            return None
        segment = utterance.classify(classifier)
        LIVE_ANSWERS.labels(urgency.name.lower()).observe(time.monotonic() - asked)
        return segment

    future: Future[Segment | None] = Future()
    _tasks().put((asked + urgency.value, next(_arrival), work, future))
    return await asyncio.wrap_future(future)

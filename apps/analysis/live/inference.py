"""The threads on which live speech is classified, shared fairly by all streams.

Channels' own `sync_to_async` has one thread for every socket, so one slow call would stall all.
"""

import asyncio
import itertools
import math
import queue
import threading
import time
from concurrent.futures import Future
from functools import cache

from threadpoolctl import threadpool_limits

from webser.engine.model.classifier import Classifier
from webser.engine.parallel import THREAD_NAME, core_count
from webser.engine.timeline.stream import Segment, Utterance

_STALE_SECONDS = 0.1

_Task = tuple[float, int, Classifier, Utterance, Future[Segment | None]]
_arrival = itertools.count()


def _work(tasks: "queue.PriorityQueue[_Task]") -> None:
    while True:
        deadline, _, classifier, utterance, future = tasks.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(
                    None if 0 < deadline < time.monotonic() else utterance.classify(classifier)
                )
            except Exception as error:
                future.set_exception(error)


@cache
def _tasks() -> "queue.PriorityQueue[_Task]":
    threadpool_limits(1, "blas")
    tasks: queue.PriorityQueue[_Task] = queue.PriorityQueue()
    for _ in range(core_count()):
        threading.Thread(target=_work, args=(tasks,), name=THREAD_NAME, daemon=True).start()
    return tasks


async def classify(classifier: Classifier, utterance: Utterance, *, final: bool) -> Segment | None:
    """Final segments go first and are never dropped. A provisional one that has waited is, as `None`."""
    future: Future[Segment | None] = Future()
    deadline = -math.inf if final else time.monotonic() + _STALE_SECONDS
    _tasks().put((deadline, next(_arrival), classifier, utterance, future))
    return await asyncio.wrap_future(future)

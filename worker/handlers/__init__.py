"""One handler per kind of job, and what becomes of a job whose handler fails."""

import logging
import pkgutil
from collections.abc import Callable

from django.db import OperationalError

from apps.jobs.failures import explain
from apps.jobs.lease import Lease, LeaseLost
from apps.jobs.models import Job, State
from apps.jobs.services import clear_scratch
from apps.uploads.services import release

log = logging.getLogger(__name__)

# By name, so that each job imports only what it uses.
_HANDLERS = {
    "import": "importing:import_corpus",
    "train": "experiments:train",
    "evaluate": "experiments:evaluate_model",
    "prepare": "models:prepare",
    "import-model": "models:import_model",
    "personalise": "models:personalise",
    "analyze": "analysis:analyze_recording",
}


def handler(kind: str) -> Callable[[Lease], None]:
    function: Callable[[Lease], None] = pkgutil.resolve_name(f"{__name__}.{_HANDLERS[kind]}")
    return function


def _reason(error: Exception) -> str:
    if reason := explain(error):
        return reason
    log.error("A job failed unexpectedly.", exc_info=error)
    return f"An unexpected {type(error).__name__} stopped it. The worker's log has the details."


def handle(job_id: int, attempt: int) -> None:
    job = Job.objects.filter(pk=job_id, attempt=attempt).first()
    if job is None:
        return
    lease = Lease(job)
    try:
        handler(job.kind)(lease)
    except LeaseLost:
        return
    except Exception as error:
        try:
            lease.end(State.FAILED, error=_reason(error).replace("\0", ""))
        except OperationalError as second:
            log.error("Job %s failed, and that cannot be recorded yet: %s", job_id, second)
    if Job.objects.filter(pk=job_id, state=State.DONE).exists():
        clear_scratch(job)
        release(job)

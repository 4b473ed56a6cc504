"""Following and cancelling jobs."""

from typing import Any

from ninja import Router

from apps.api.auth import member
from apps.api.schemas import JobOut
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.teams.access import TeamRequest, owned

router = Router(tags=["jobs"])


@router.get("/jobs/{int:pk}", response=JobOut)
def job(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Job, pk)


@router.post("/jobs/{int:pk}/cancel", response=JobOut, auth=member)
def cancel_job(request: TeamRequest, pk: int) -> Any:
    jobs.cancel(owned(request.team, Job, pk))
    return owned(request.team, Job, pk)

"""Watching and steering jobs."""

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from apps.jobs import services
from apps.jobs.models import Job, State, Worker, lease_horizon
from apps.teams.access import TeamRequest, member_post, owned, viewer_get
from apps.ui.paging import page_of


@viewer_get
def jobs(request: TeamRequest) -> HttpResponse:
    waiting = (
        Job.objects.filter(state=State.QUEUED)
        .order_by("queue")
        .values("queue")
        .annotate(jobs=Count("pk"))
    )
    context = {
        "page": page_of(request, request.team.job_set.defer("payload", "result"), 30),
        "workers": Worker.objects.filter(seen__gt=lease_horizon()).order_by("name"),
        "waiting": waiting,
    }
    return render(request, "jobs/jobs.html", context)


@viewer_get
def job(request: TeamRequest, pk: int) -> HttpResponse:
    return render(request, "jobs/job.html", {"job": owned(request.team, Job, pk)})


@viewer_get
def status(request: TeamRequest, pk: int) -> HttpResponse:
    """The polled part of a page. When the job ends, the page moves on to what it made."""
    job = owned(request.team, Job, pk)
    if job.is_active:
        return render(request, "jobs/status.html", {"job": job})
    on_own_page = request.headers.get("HX-Current-URL", "").endswith(job.get_absolute_url())
    return (
        HttpResponseClientRedirect(job.link)
        if job.link and on_own_page and not job.can_retry
        else HttpResponseClientRefresh()
    )


@member_post
def cancel(request: TeamRequest, pk: int) -> HttpResponse:
    job = owned(request.team, Job, pk)
    services.cancel(job)
    return redirect(job)


@member_post
def retry(request: TeamRequest, pk: int) -> HttpResponse:
    job = owned(request.team, Job, pk)
    services.retry(job)
    return redirect(job)

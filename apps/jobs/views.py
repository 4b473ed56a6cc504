"""Watching and steering jobs."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from apps.jobs import services, webhooks
from apps.jobs.models import Delivery, Job, State, Webhook, Worker, lease_horizon
from apps.teams.access import TeamRequest, member_post, owned, team_view, viewer_get
from apps.teams.models import Role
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
        "webhook": Webhook.objects.filter(team=request.team).first(),
        "deliveries": Delivery.objects.filter(webhook__team=request.team).select_related("job")[:5],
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
    return _back(request, job)


@member_post
def retry(request: TeamRequest, pk: int) -> HttpResponse:
    job = owned(request.team, Job, pk)
    services.retry(job)
    return _back(request, job)


def _back(request: TeamRequest, job: Job) -> HttpResponse:
    """To the page that the button was on, as a run and a recording show their jobs too."""
    page = request.headers.get("Referer", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else job)


@team_view(post=Role.OWNER)
def webhook(request: TeamRequest) -> HttpResponse:
    if "remove" in request.POST:
        webhooks.remove(request.team)
        messages.success(request, "The webhook is removed.")
    else:
        webhooks.point_at(request.membership, request.POST.get("url", ""))
        messages.success(request, "Jobs that end from now on are announced there.")
    return redirect("jobs", request.team.pk)

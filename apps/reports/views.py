"""Writing reports and sharing them."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET

from apps.experiments import table
from apps.reports.forms import LinkForm, ReportForm
from apps.reports.models import Report, ShareLink
from apps.teams.access import TeamRequest, member_get_or_post, member_post, owned, viewer_get
from apps.ui.forms import cleaned, numbers, posted
from apps.ui.paging import page_of

_MAX_RESULTS = 30


@viewer_get
def reports(request: TeamRequest) -> HttpResponse:
    return render(
        request, "reports/reports.html", {"page": page_of(request, request.team.report_set.all())}
    )


@member_get_or_post
def edit(request: TeamRequest, pk: int | None = None) -> HttpResponse:
    report = owned(request.team, Report, pk) if pk is not None else Report(team=request.team)
    form = ReportForm(posted(request), instance=report)
    results = (
        request.team.result_set.filter(stress="", is_repeat=False).defer("scores").order_by("-pk")
    )
    chosen = numbers((posted(request) or request.GET).getlist("result"))[:500]
    if pk and request.method == "GET":
        chosen = list(report.results.values_list("pk", flat=True))
    if form.is_valid():
        if 0 < len(chosen) <= _MAX_RESULTS:
            with transaction.atomic():
                form.save().results.set(results.filter(pk__in=chosen))
            return redirect(report)
        form.add_error(None, f"Tick 1 to {_MAX_RESULTS} results.")
    offered = [*results.filter(pk__in=chosen), *results.exclude(pk__in=chosen)[:60]]
    return render(
        request, "reports/edit.html", {"form": form, "results": offered, "chosen": chosen}
    )


def _contents(report: Report) -> dict[str, Any]:
    results = report.results.all()
    with_seeds = [each.pk for result in results for each in result.seeds or [result]]
    built = table.build(report.team.result_set.filter(pk__in=with_seeds), {})
    return {"report": report, "table": built, "results": results}


@viewer_get
def report(request: TeamRequest, pk: int) -> HttpResponse:
    report = owned(request.team, Report, pk)
    links = [
        (link, request.build_absolute_uri(link.get_absolute_url()))
        for link in report.sharelink_set.all()
    ]
    return render(request, "reports/report.html", {**_contents(report), "links": links})


@require_GET
def shared(request: HttpRequest, token: str) -> HttpResponse:
    """Scores and notes only: no audio, and no names of clips or speakers."""
    link = get_object_or_404(ShareLink, token=token)
    if link.has_expired:
        raise Http404
    response = render(request, "reports/shared.html", {**_contents(link.report), "public": True})
    response["X-Robots-Tag"], response["Cache-Control"] = "noindex", "no-store"
    return response


@member_post
def share(request: TeamRequest, pk: int) -> HttpResponse:
    report, days = owned(request.team, Report, pk), cleaned(LinkForm(request.POST))["days"]
    report.sharelink_set.create(expires=timezone.now() + timedelta(days=days) if days else None)
    return redirect(report)


@member_post
def revoke(request: TeamRequest, pk: int, link: int) -> HttpResponse:
    report = owned(request.team, Report, pk)
    get_object_or_404(report.sharelink_set.all(), pk=link).delete()
    return redirect(report)


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    owned(request.team, Report, pk).delete()
    return redirect("reports", request.team.pk)

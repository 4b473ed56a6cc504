"""Getting a corpus in, and saying where its labels are, before that and after."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from apps.corpora import services
from apps.corpora.forms import ImportForm, LayoutForm
from apps.corpora.models import Corpus
from apps.corpora.previews import preview
from apps.corpora.rereading import Rereading
from apps.jobs.models import Job, State
from apps.teams.access import TeamRequest, member_get_or_post, member_post, owned
from apps.ui.forms import cleaned, errors_on, posted
from apps.uploads import services as uploads
from webser.engine.corpora.records import Choices
from webser.engine.emotions import EMOTIONS


@member_get_or_post
def new(request: TeamRequest) -> HttpResponse:
    if request.method == "GET":
        return render(
            request,
            "corpora/new.html",
            {"adding_to": request.GET.get("add", ""), "limits": services.limits()},
        )
    values = cleaned(ImportForm(request.POST))
    upload = uploads.mine(request.membership, values.pop("upload"))
    choices = Choices(plain=values.pop("plain"))
    job = services.start_import(request.team, upload, choices=choices, preview=True, **values)
    return JsonResponse({"next": job.get_absolute_url()})


@member_post
def fetch_ravdess(request: TeamRequest) -> HttpResponse:
    return redirect(services.start_import(request.team, None, name="ravdess"))


def _page(request: TeamRequest, form: LayoutForm, **context: Any) -> HttpResponse:
    return render(request, "corpora/layout.html", {"form": form, "emotions": EMOTIONS, **context})


@member_get_or_post
def layout(request: TeamRequest, pk: int) -> HttpResponse:
    """The preview of an import."""
    job = owned(request.team, Job.objects.filter(kind="import"), pk)
    if not (job.state == State.ASKING or job.can_retry) or "guess" not in job.result:
        return redirect(job)
    form = LayoutForm(posted(request), job.result)
    name = request.POST.get("name", job.payload["name"])
    if form.is_valid():
        with errors_on(form):
            services.answer_import(job, form.choices(), name=name, preview="check" in request.POST)
            return redirect(job)
    return _page(request, form, job=job, name=name, outcome=job.result.get("outcome"))


@member_get_or_post
def reread(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    rereading = Rereading(corpus)
    form = LayoutForm(posted(request), preview(rereading.reading), imported=True)
    if form.is_valid():
        with errors_on(form):
            rereading.change(form.choices())
            if "check" not in request.POST:
                messages.success(request, f"Clips that changed: {rereading.save():,}.")
                return redirect(corpus)
    return _page(request, form, corpus=corpus, outcome=None if form.errors else rereading.outcome())

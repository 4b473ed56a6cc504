"""Getting a corpus in."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from apps.corpora import services
from apps.corpora.forms import ImportForm, LayoutForm
from apps.jobs.models import Job, State
from apps.jobs.services import retry
from apps.teams.access import TeamRequest, member_get_or_post, member_post, owned
from apps.ui.forms import cleaned, posted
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
    return JsonResponse(
        {
            "next": services.start_import(
                request.team, upload, choices=choices, **values
            ).get_absolute_url()
        }
    )


@member_post
def fetch_ravdess(request: TeamRequest) -> HttpResponse:
    return redirect(services.start_import(request.team, None, name="ravdess"))


@member_get_or_post
def layout(request: TeamRequest, pk: int) -> HttpResponse:
    """The preview in which the user says where the labels are."""
    job = owned(request.team, Job.objects.filter(kind="import"), pk)
    if job.state != State.ASKING:
        return redirect(job)
    values = dict(job.result["values"])
    form = LayoutForm(posted(request), values, job.result["guess"])
    if form.is_valid():
        pairs = zip(request.POST.getlist("label"), request.POST.getlist("means"), strict=False)
        labels = {
            label: means for label, means in pairs if label != means and "\0" not in label + means
        }
        retry(job, choices={"fields": form.cleaned_data, "labels": labels})
        return redirect(job)
    return render(
        request,
        "corpora/layout.html",
        {"job": job, "form": form, "values": values, "emotions": EMOTIONS},
    )

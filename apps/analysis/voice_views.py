"""The guided page that makes a personal model."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.analysis import voice
from apps.analysis.forms import TakeForm
from apps.jobs.models import State
from apps.registry.services import choose, default_model
from apps.teams.access import TeamRequest, member_get_or_post, member_post, viewer_get
from apps.ui.downloads import ranged
from apps.ui.forms import cleaned
from webser.engine.sound.pcm import from_pcm16


@member_get_or_post
def page(request: TeamRequest) -> HttpResponse:
    model = choose(request.team, request.GET.get("model", "starter"))
    if request.method == "POST":
        return redirect(voice.start_teaching(request.membership, model))
    takes = {(take.emotion, take.sentence): take for take in voice.takes_of(request.membership)}
    taught = request.team.job_set.filter(
        kind="personalise", state=State.DONE, payload__user=request.user.pk
    )
    context = {
        "model": model,
        "models": request.team.model_set.filter(manifest__linear_head=True).values_list(
            "name", flat=True
        ),
        "sentences": voice.SENTENCES,
        "rows": [
            (name, [takes.get((name, at)) for at in range(len(voice.SENTENCES))])
            for name in model.manifest["labels"]
        ],
        "teaching": (teaching := taught.first()),
        "personal": teaching and request.team.model_set.filter(pk=teaching.result["model"]).first(),
        "default": default_model(request.team),
    }
    return render(request, "analysis/voice.html", context)


@member_post
def add_take(request: TeamRequest) -> HttpResponse:
    samples = from_pcm16(request.body[: len(request.body) // 2 * 2])
    take = voice.save_take(request.membership, samples, **cleaned(TakeForm(request.GET)))
    return JsonResponse({"audio": reverse("voice-audio", args=[request.team.pk, take.pk])})


@viewer_get
def take_audio(request: TeamRequest, pk: int) -> HttpResponseBase:
    return ranged(
        request, "audio/wav", path=get_object_or_404(voice.takes_of(request.membership), pk=pk).path
    )


@member_post
def delete_takes(request: TeamRequest) -> HttpResponse:
    voice.takes_of(request.membership).delete()
    messages.success(
        request,
        "Your recordings are deleted. Models that were made from them stay until you delete those.",
    )
    return redirect("voice", request.team.pk)

"""Changing a recording from its page."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize

from apps.analysis import corrections, services
from apps.analysis.models import Recording
from apps.teams.access import TeamRequest, member_post, owned


@member_post
def change_segment(request: TeamRequest, pk: int, segment: int) -> HttpResponse:
    recording, asked = owned(request.team, Recording, pk), request.POST
    row = get_object_or_404(recording.segment_set.all(), pk=segment)
    with transaction.atomic():
        corrections.change(row, label=asked.get("emotion"), speaker=asked.get("speaker"))
        services.summarise(recording)
    return JsonResponse({"correction": row.correction, "speaker": row.speaker})


@member_post
def rename_speakers(request: TeamRequest, pk: int) -> HttpResponse:
    recording = owned(request.team, Recording, pk)
    names = zip(request.POST.getlist("speaker"), request.POST.getlist("name"), strict=False)
    corrections.rename_speakers(recording, dict(names))
    messages.success(request, "The speakers' names are saved.")
    return redirect(recording)


@member_post
def rename(request: TeamRequest, pk: int) -> HttpResponse:
    recording = owned(request.team, Recording, pk)
    services.rename(recording, request.POST.get("name", ""))
    return redirect(recording)


@member_post
def to_corpus(request: TeamRequest, pk: int) -> HttpResponse:
    corpus, added, relabelled = corrections.add_to_corpus(
        owned(request.team, Recording, pk),
        corpus_name=request.POST.get("corpus", ""),
        speaker=request.POST.get("speaker", ""),
    )
    messages.success(
        request,
        f"{added} clip{pluralize(added)} added, and {relabelled} relabelled. "
        "Train on this corpus beside your others, then compare.",
    )
    return redirect(corpus)


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    services.delete_recording(owned(request.team, Recording, pk))
    return redirect("recordings", request.team.pk)

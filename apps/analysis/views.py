"""The live page, and recordings with their timelines."""

import base64

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.analysis import services
from apps.analysis.forms import AnalysisForm
from apps.analysis.models import Recording
from apps.registry.services import choices, choose
from apps.teams.access import TeamRequest, member_post, owned, team_view, viewer_get
from apps.teams.models import Role
from apps.ui.downloads import ranged, text_download
from apps.ui.forms import cleaned
from apps.ui.paging import page_of
from apps.ui.palette import colours
from apps.uploads import services as uploads
from webser.engine.emotions import EMOTIONS, ordered
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import wav_header
from webser.engine.timeline.exports import FORMS


@viewer_get
def live(request: TeamRequest) -> HttpResponse:
    return render(request, "analysis/live.html", {"models": choices(request.team)})


@team_view(get=Role.VIEWER, post=Role.MEMBER)
def recordings(request: TeamRequest) -> HttpResponse:
    if request.method == "GET":
        page = page_of(request, request.team.recording_set.select_related("job"), 30)
        underway = any(recording.job and recording.job.is_active for recording in page)
        context = {"page": page, "models": choices(request.team), "underway": underway}
        return render(request, "analysis/recordings.html", context)
    values = cleaned(AnalysisForm(request.POST))
    model = choose(request.team, values.pop("model"))
    upload = uploads.mine(request.membership, values.pop("upload"))
    first, *others = services.start_analyses(model, upload, **values)
    return JsonResponse(
        {
            "next": reverse("recordings", args=[request.team.pk])
            if others
            else first.get_absolute_url()
        }
    )


@viewer_get
def recording(request: TeamRequest, pk: int) -> HttpResponse:
    recording = owned(request.team, Recording, pk)
    context = {
        "recording": recording,
        "has_sound": recording.sound_path.exists(),
        "forms": [(extension, form.title) for extension, form in FORMS.items()],
        "labels": ordered([*EMOTIONS, *recording.labels]),
        "corpora": request.team.corpus_set.values_list("name", flat=True),
    }
    return render(request, "analysis/recording.html", context)


@viewer_get
def timeline(request: TeamRequest, pk: int) -> HttpResponse:
    """All that the canvas draws."""
    recording = owned(request.team, Recording, pk)
    columns = ("id", "start", "end", "channel", "correction")
    paths = {channel: recording.peaks_path(channel) for channel in recording.channels}
    return JsonResponse(
        {
            "seconds": recording.seconds,
            "labels": recording.labels,
            "colours": colours([*EMOTIONS, *recording.labels]),
            "lanes": [
                {
                    "channel": channel,
                    "peaks": base64.b64encode(path.read_bytes() if path.exists() else b"").decode(),
                }
                for channel, path in paths.items()
            ],
            "segments": [
                answer | dict(zip(columns, row, strict=True))
                for answer, *row in recording.segment_set.values_list("answer", *columns)
            ],
        }
    )


@viewer_get
def audio(request: TeamRequest, pk: int) -> HttpResponseBase:
    recording = owned(request.team, Recording, pk)
    if not recording.sound_path.exists():
        raise Http404
    head = wav_header(
        recording.sound_path.stat().st_size, rate=SPEECH_RATE, channels=len(recording.channels)
    )
    return ranged(request, "audio/wav", head=head, path=recording.sound_path)


@viewer_get
def export(request: TeamRequest, pk: int, form: str) -> HttpResponse:
    recording = owned(request.team, Recording, pk)
    if form not in FORMS:
        raise Http404
    return text_download(
        services.export(recording, form), f"{recording}.{form}", FORMS[form].media_type
    )


@member_post
def correct(request: TeamRequest, pk: int, segment: int) -> HttpResponse:
    row = get_object_or_404(owned(request.team, Recording, pk).segment_set.all(), pk=segment)
    services.correct(row, request.POST.get("emotion", ""))
    return JsonResponse({"correction": row.correction})


@member_post
def to_corpus(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = services.add_corrections(
        owned(request.team, Recording, pk),
        corpus_name=request.POST.get("corpus", ""),
        speaker=request.POST.get("speaker", ""),
    )
    messages.success(
        request,
        "The labelled segments are in. Train on this corpus beside your others, then compare.",
    )
    return redirect(corpus)


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    services.delete_recording(owned(request.team, Recording, pk))
    return redirect("recordings", request.team.pk)

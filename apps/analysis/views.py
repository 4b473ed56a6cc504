"""The live page, and recordings with their timelines."""

import base64

from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from apps.analysis import services
from apps.analysis.forms import AnalysisForm
from apps.analysis.models import Recording
from apps.registry.services import choices, choose
from apps.teams.access import TeamRequest, owned, team_view, viewer_get
from apps.teams.models import Role
from apps.ui.downloads import ranged, text_download
from apps.ui.forms import cleaned, numbers
from apps.ui.paging import page_of
from apps.ui.palette import colours
from apps.uploads import services as uploads
from webser.engine.emotions import EMOTIONS, ordered
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import wav_header
from webser.engine.timeline.exports import FORMS
from webser.engine.timeline.options import MAX_SPEAKERS
from webser.engine.timeline.tables import PER, Per
from webser.engine.timeline.turn_files import TurnFile, read_turns


@viewer_get
def live(request: TeamRequest) -> HttpResponse:
    return render(request, "analysis/live.html", {"models": choices(request.team)})


@team_view(get=Role.VIEWER, post=Role.MEMBER)
def recordings(request: TeamRequest) -> HttpResponse:
    if request.method == "GET":
        page = page_of(request, _searched(request), 30)
        heard_by = request.team.recording_set.order_by("model_name")
        context = {
            "page": page,
            "models": choices(request.team),
            "heard_by": heard_by.values_list("model_name", flat=True).distinct(),
            "underway": any(each.job.is_active if each.job else each.is_live for each in page),
            "counts": range(1, MAX_SPEAKERS + 1),
            "tables": PER,
        }
        return render(request, "analysis/recordings.html", context)
    values = cleaned(AnalysisForm(request.POST))
    model = choose(request.team, values.pop("model"))
    upload = uploads.mine(request.membership, values.pop("upload"))
    files = [read_turns(str(file.name), file.read()) for file in request.FILES.getlist("turns")]
    turns = TurnFile(entry for file in files for entry in file.entries) if files else None
    first, *others = services.start_analyses(model, upload, turns=turns, **values)
    return JsonResponse(
        {
            "next": reverse("recordings", args=[request.team.pk])
            if others
            else first.get_absolute_url()
        }
    )


def _searched(request: TeamRequest) -> QuerySet[Recording]:
    asked = request.GET
    return services.search(request.team, text=asked.get("q", ""), model=asked.get("model", ""))


@viewer_get
def table(request: TeamRequest) -> HttpResponse:
    """Of the ticked recordings, or else of all that the search finds."""
    if (per := request.GET.get("per", "segment")) not in PER:
        raise Http404
    found = _searched(request)
    if ticked := numbers(request.GET.getlist("recording")):
        found = found.filter(pk__in=ticked)
    return table_download(found, per)


@viewer_get
def recording(request: TeamRequest, pk: int) -> HttpResponse:
    recording = owned(request.team, Recording, pk)
    analysis = services.analysis_of(recording)
    context = {
        "recording": recording,
        "summary": analysis.summary,
        "speakers": analysis.speakers,
        "in_frames": bool(recording.job and recording.job.payload.get("frame_seconds"))
        or any(segment.is_silent for segment in analysis.segments),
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
    columns = ("id", "start", "end", "channel", "speaker", "correction")
    corrections = set(
        recording.segment_set.exclude(correction="").values_list("correction", flat=True)
    )
    paths = {channel: recording.peaks_path(channel) for channel in recording.channels}
    return JsonResponse(
        {
            "seconds": recording.seconds,
            "labels": recording.labels,
            "colours": colours([*EMOTIONS, *recording.labels, *corrections]),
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
    if form not in FORMS:
        raise Http404
    return export_download(owned(request.team, Recording, pk), form)


def export_download(recording: Recording, form: str) -> HttpResponse:
    text = services.export(recording, form)
    return text_download(text, f"{recording}.{form}", FORMS[form].media_type)


def table_download(recordings: QuerySet[Recording], per: Per) -> HttpResponse:
    return text_download(services.table(recordings, per), f"{per}s.csv", "text/csv")

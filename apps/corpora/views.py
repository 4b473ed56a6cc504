"""Looking through a corpus and correcting it."""

from copy import copy

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.corpora import services
from apps.corpora.forms import DetailsForm
from apps.corpora.health import FLAGS
from apps.corpora.models import Clip, Corpus
from apps.corpora.previews import understood
from apps.jobs.models import ACTIVE, State
from apps.teams.access import (
    TeamRequest,
    member_get_or_post,
    member_post,
    owned,
    team_view,
    viewer_get,
)
from apps.teams.models import Role
from apps.ui.downloads import ranged
from apps.ui.forms import cleaned, numbers
from apps.ui.paging import page_of
from apps.ui.palette import colours
from webser.engine.corpora.records import Choices
from webser.engine.emotions import EMOTIONS, ordered
from webser.engine.errors import CorpusError
from webser.engine.sound.audio import decode, read_audio
from webser.engine.sound.pcm import to_wav
from webser.engine.sound.pictures import clip_pictures

_NOT_FLAGS: dict[str, dict[str, object]] = {
    "excluded": {"excluded": True},
    "unnamed": {"speaker": ""},
}


@viewer_get
def corpora(request: TeamRequest) -> HttpResponse:
    imports = request.team.job_set.filter(kind="import", state__in=(*ACTIVE, State.ASKING))
    return render(
        request, "corpora/corpora.html", {"corpora": request.team.corpus_set.all(), "jobs": imports}
    )


def _filtered(corpus: Corpus, request: TeamRequest) -> QuerySet[Clip]:
    query = request.GET
    clips = corpus.clip_set.filter(
        **{key: query[key] for key in ("emotion", "split") if query.get(key)}
    )
    if speaker := query.get("speaker"):
        clips = clips.filter(speaker__in=services.spellings_of(corpus, speaker))
    if flag := query.get("flag"):
        clips = clips.filter(**_NOT_FLAGS.get(flag, {"flag": flag}))
    return clips.filter(name__icontains=query["q"]) if query.get("q") else clips


def _labels(corpus: Corpus) -> list[str]:
    return ordered([*EMOTIONS, *dict(corpus.summary["emotions"])])


@viewer_get
def corpus(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    summary = corpus.summary
    page = page_of(request, _filtered(corpus, request).defer("rows", "judgements", "votes"), 25)
    rated = [rating["name"] for rating in summary["ratings"]]
    context = {
        "corpus": corpus,
        "page": page,
        "rows": [(clip, [clip.ratings.get(name) for name in rated]) for clip in page],
        "has_sexes": any(clip.sex for clip in page),
        "understood": understood(Choices(**corpus.choices)),
        "by_speaker": {
            "speakers": summary["charted_speakers"],
            "series": summary["by_speaker"],
            "colours": colours(dict(summary["by_speaker"])),
        },
        "flags": [(flag, FLAGS[flag], count) for flag, count in summary["flags"]],
        "labels": _labels(corpus),
        "details": DetailsForm(instance=corpus),
    }
    return render(request, "corpora/corpus.html", context)


@viewer_get
def skipped(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    page = page_of(request, corpus.skippedfile_set.all(), 100)
    return render(request, "corpora/skipped.html", {"corpus": corpus, "page": page})


@member_post
def details(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    services.describe(corpus, **cleaned(DetailsForm(request.POST, instance=copy(corpus))))
    messages.success(request, "The name and the terms are saved.")
    return redirect(corpus)


def _set(corpus: Corpus, clips: QuerySet[Clip], what: str, value: str) -> int:
    if what in ("excluded", "included"):
        return services.set_excluded(corpus, clips, what == "excluded")
    setters = {
        "emotion": services.relabel,
        "speaker": services.set_speaker,
        "split": services.set_split,
    }
    if what not in setters:
        raise CorpusError("Choose what to change.")
    return setters[what](corpus, clips, value)


@member_post
def change_clips(request: TeamRequest, pk: int) -> HttpResponse:
    """Those that are ticked, or all that match the filters in the address."""
    corpus, sent = owned(request.team, Corpus, pk), request.POST
    clips = _filtered(corpus, request)
    if "all" not in sent:
        clips = clips.filter(pk__in=numbers(sent.getlist("clips")))
    if not clips.exists():
        raise CorpusError("Tick some clips first.")
    count = _set(corpus, clips, sent.get("what", ""), sent.get("value", ""))
    messages.success(request, f"Clips that changed: {count:,}.")
    return redirect(f"{corpus.get_absolute_url()}?{request.GET.urlencode()}")


@member_post
def rename_label(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    clips = corpus.clip_set.filter(emotion=request.POST.get("label"))
    count = services.relabel(corpus, clips, request.POST.get("means", ""))
    messages.success(request, f"Clips that changed: {count:,}.")
    return redirect(corpus)


@member_get_or_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    """Delete the corpus or, if one is named, a speaker's clips. It says first what that means."""
    corpus, speaker = owned(request.team, Corpus, pk), request.GET.get("speaker")
    clips = corpus.clip_set.all() if speaker is None else services.clips_of_speaker(corpus, speaker)
    if request.method == "GET":
        return render(
            request,
            "corpora/delete.html",
            {"corpus": corpus, "speaker": speaker, "clips": clips.count()},
        )
    if speaker is None:
        services.delete_corpus(corpus)
        return redirect("corpora", request.team.pk)
    services.delete_clips(corpus, clips)
    messages.success(request, f"The audio of speaker {speaker} is deleted.")
    return redirect(corpus)


def _clip(request: TeamRequest, pk: int) -> Clip:
    return get_object_or_404(
        Clip.objects.select_related("corpus"), corpus__team=request.team, pk=pk
    )


@team_view(get=Role.VIEWER, post=Role.MEMBER)
def clip(request: TeamRequest, pk: int) -> HttpResponse:
    clip = _clip(request, pk)
    if request.method == "POST":
        this = Clip.objects.filter(pk=clip.pk)
        if "excluded" in request.POST:
            services.set_excluded(clip.corpus, this, request.POST["excluded"] == "yes")
        elif "speaker" in request.POST:
            services.set_speaker(clip.corpus, this, request.POST["speaker"])
        else:
            services.relabel(clip.corpus, this, request.POST.get("emotion", ""))
        return redirect("clip", request.team.pk, clip.pk)
    context = {
        "clip": clip,
        "pictures": clip_pictures(read_audio(clip.path)),
        "labels": _labels(clip.corpus),
        "ratings": [(n, clip.ratings[n], clip.judgements.get(n)) for n in sorted(clip.ratings)],
        "votes": [(name, clip.votes[name]) for name in ordered(clip.votes)],
        "flag": FLAGS.get(clip.flag),
        "twins": clip.corpus.clip_set.filter(digest=clip.digest).exclude(pk=clip.pk)[:20],
    }
    return render(request, "corpora/clip.html", context)


def clip_sound(request: TeamRequest, clip: Clip) -> HttpResponseBase:
    """Clips are kept as they came, which may be a form that browsers cannot play."""
    return ranged(request, "audio/wav", head=to_wav(*decode(clip.path)))


@viewer_get
def clip_audio(request: TeamRequest, pk: int) -> HttpResponseBase:
    return clip_sound(request, _clip(request, pk))

"""Looking through a corpus and correcting it."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.corpora import services
from apps.corpora.forms import TermsForm
from apps.corpora.health import FLAGS
from apps.corpora.models import Clip, Corpus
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
from apps.ui.forms import cleaned
from apps.ui.paging import page_of
from apps.ui.palette import colours
from webser.engine.emotions import EMOTIONS, ordered
from webser.engine.sound.audio import decode, read_audio
from webser.engine.sound.pcm import to_wav
from webser.engine.sound.pictures import clip_pictures


@viewer_get
def corpora(request: TeamRequest) -> HttpResponse:
    imports = request.team.job_set.filter(kind="import", state__in=(*ACTIVE, State.ASKING))
    return render(
        request, "corpora/corpora.html", {"corpora": request.team.corpus_set.all(), "jobs": imports}
    )


def _filtered(corpus: Corpus, request: TeamRequest) -> QuerySet[Clip]:
    query = request.GET
    clips = corpus.clip_set.filter(
        **{key: query[key] for key in ("emotion", "speaker") if query.get(key)}
    )
    if flag := query.get("flag"):
        clips = clips.filter(excluded=True) if flag == "excluded" else clips.filter(flag=flag)
    return clips.filter(name__icontains=query["q"]) if query.get("q") else clips


def _labels(corpus: Corpus) -> list[str]:
    return ordered([*EMOTIONS, *dict(corpus.summary["emotions"])])


@viewer_get
def corpus(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    summary = corpus.summary
    context = {
        "corpus": corpus,
        "page": page_of(request, _filtered(corpus, request), 25),
        "by_speaker": {
            "speakers": summary["charted_speakers"],
            "series": summary["by_speaker"],
            "colours": colours(dict(summary["emotions"])),
        },
        "flags": [(flag, FLAGS[flag], count) for flag, count in summary["flags"]],
        "labels": _labels(corpus),
        "terms": TermsForm(instance=corpus),
    }
    return render(request, "corpora/corpus.html", context)


@viewer_get
def skipped(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    page = page_of(request, corpus.skippedfile_set.all(), 100)
    return render(request, "corpora/skipped.html", {"corpus": corpus, "page": page})


@member_post
def terms(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    Corpus.objects.filter(pk=corpus.pk).update(**cleaned(TermsForm(request.POST)))
    return redirect(corpus)


@member_post
def rename_label(request: TeamRequest, pk: int) -> HttpResponse:
    corpus = owned(request.team, Corpus, pk)
    services.relabel(
        corpus,
        corpus.clip_set.filter(emotion=request.POST.get("label")),
        request.POST.get("means", ""),
    )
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
        else:
            services.relabel(clip.corpus, this, request.POST.get("emotion", ""))
        return redirect("clip", request.team.pk, clip.pk)
    context = {
        "clip": clip,
        "pictures": clip_pictures(read_audio(clip.path)),
        "labels": _labels(clip.corpus),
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

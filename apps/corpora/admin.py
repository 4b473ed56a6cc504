from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.html import format_html

from apps.corpora import services
from apps.corpora.forms import DetailsForm
from apps.corpora.models import Clip, Corpus
from apps.corpora.views import clip_sound
from apps.teams.admin import MadeElsewhere


@admin.register(Corpus)
class Corpora(MadeElsewhere):
    list_display = ("name", "team", "layout", "licence", "created")
    list_filter = ("team", "layout")
    search_fields = ("name", "source")
    fields = ("name", "team", "layout", "licence", "language", "source")
    readonly_fields = ("team", "layout")
    form = DetailsForm

    def save_model(self, request: HttpRequest, corpus: Corpus, form: Any, change: bool) -> None:
        services.describe(Corpus.objects.get(pk=corpus.pk), **form.cleaned_data)

    def delete_model(self, request: HttpRequest, corpus: Corpus) -> None:
        services.delete_corpus(corpus)

    def delete_queryset(self, request: HttpRequest, corpora: QuerySet[Corpus]) -> None:
        for corpus in corpora:
            services.delete_corpus(corpus)


def _by_corpus(clips: QuerySet[Clip], change: Callable[..., object], *arguments: Any) -> None:
    for corpus in list(Corpus.objects.filter(clip__in=clips).distinct()):
        change(corpus, clips, *arguments)


@admin.register(Clip)
class Clips(MadeElsewhere):
    list_display = ("name", "corpus", "emotion", "speaker", "excluded", "listen")
    list_filter = ("corpus", "emotion", ("flag", admin.EmptyFieldListFilter), "excluded")
    search_fields = ("name", "speaker")
    fields = ("name", "corpus", "seconds", "listen", "speaker", "emotion")
    readonly_fields = fields[:-2]
    actions = ("leave_out", "bring_back")

    def get_urls(self) -> list[Any]:
        audio = path("<int:pk>/audio/", self.admin_site.admin_view(self.audio), name="clip-audio")
        return [audio, *super().get_urls()]

    def audio(self, request: Any, pk: int) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return clip_sound(request, get_object_or_404(Clip, pk=pk))

    def listen(self, clip: Clip) -> str:
        return format_html(
            '<audio controls preload="none" src="{}"></audio>',
            reverse("admin:clip-audio", args=[clip.pk]),
        )

    @admin.action(description="Exclude from training and tests", permissions=["change"])
    def leave_out(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        self._exclude(request, clips, True)

    @admin.action(description="Include again", permissions=["change"])
    def bring_back(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        self._exclude(request, clips, False)

    def _exclude(self, request: HttpRequest, clips: QuerySet[Clip], excluded: bool) -> None:
        count = clips.count()
        _by_corpus(clips, services.set_excluded, excluded)
        self.message_user(request, f"Clips {'excluded' if excluded else 'included'}: {count:,}.")

    def save_model(self, request: HttpRequest, clip: Clip, form: Any, change: bool) -> None:
        this = Clip.objects.filter(pk=clip.pk)
        if "emotion" in form.changed_data:
            services.relabel(clip.corpus, this, clip.emotion)
        if "speaker" in form.changed_data:
            services.set_speaker(clip.corpus, this, clip.speaker)

    def delete_model(self, request: HttpRequest, clip: Clip) -> None:
        self.delete_queryset(request, Clip.objects.filter(pk=clip.pk))

    def delete_queryset(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        _by_corpus(clips, services.delete_clips)

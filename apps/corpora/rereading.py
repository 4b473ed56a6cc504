"""Labelling a corpus anew from its clips' paths and stored rows, with no second upload."""

from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from django.db import transaction

from apps.corpora import health, merging
from apps.corpora.models import Clip, Corpus
from apps.corpora.previews import outcome
from webser.engine.corpora.fields import Fields
from webser.engine.corpora.headers import rating_names
from webser.engine.corpora.labels import Labeller
from webser.engine.corpora.paths import path_row
from webser.engine.corpora.records import Choices, Entry, Reading, Row, Skipped
from webser.engine.errors import CorpusError

_LABELS = ("emotion", "speaker", "sex", "split", "votes", "ratings", "judgements")
_BATCH = 500


class Rereading:
    """Only what is chosen differently is read again, so other corrections by hand stay."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._clips = list(corpus.clip_set.all())
        self._bare = [Entry(c.file, "", rows=[Row(*row) for row in c.rows]) for c in self._clips]
        self._fields = Fields(chain(*([*e.rows, path_row(e.file)] for e in self._bare)))
        stored, known = Choices(**corpus.choices), {"", *self._fields.counts}
        self._before = replace(
            stored,
            fields={role: name for role, name in stored.fields.items() if name in known},
            ratings=[name for name in stored.ratings or () if name in known],
        )
        self._now = self._before
        self._changed: list[Clip] = []

    @property
    def reading(self) -> Reading:
        return self._fields.reading(self._now)

    def change(self, choices: Choices) -> None:
        """Label the clips anew, but save nothing. One that lacks a chosen field stays as it is."""
        self._now = replace(choices, fields={**self._before.fields, **choices.fields})
        asked = self._differences()
        emotion = asked.fields.get("emotion")
        if emotion and self._fields.is_scale(emotion):
            raise CorpusError(f"“{emotion}” holds numbers on a scale. Read it as a rating instead.")
        label = Labeller(self._fields, asked)
        for clip, bare in zip(self._clips, self._bare, strict=True):
            before = self._labels(clip), clip.excluded
            self._apply(clip, label(bare), asked)
            if (self._labels(clip), clip.excluded) != before:
                self._changed.append(clip)
        self._respell(asked)
        label.require_few_classes(entry.emotion for entry in self._entries())
        if bare_clips := [c for c in self._changed if not (c.emotion or c.ratings)]:
            raise CorpusError(f"That would leave “{bare_clips[0]}” with no emotion and no rating.")

    def _differences(self) -> Choices:
        before, now = self._before, self._now
        roles = {role for role, name in now.fields.items() if before.fields.get(role) != name}
        by_raters = "rater" in roles
        if by_raters or now.labels != before.labels:
            roles |= {role for role in ("emotion", "votes") if now.fields.get(role)}
        same_ratings = set(now.ratings or ()) == set(before.ratings or ()) and not by_raters
        return Choices(
            {role: name for role, name in now.fields.items() if role in roles or role == "rater"},
            now.labels,
            ratings=None if same_ratings else now.ratings,
        )

    def _apply(self, clip: Clip, read: Entry | Skipped, asked: Choices) -> None:
        if isinstance(read, Skipped):
            clip.excluded = True
            return
        for role, name in asked.fields.items():
            if role in _LABELS and (getattr(read, role) or not name):
                setattr(clip, role, getattr(read, role))
        if asked.ratings is not None:
            gone = rating_names(self._before.ratings or ()).values()
            for field in ("ratings", "judgements"):
                kept = {n: value for n, value in getattr(clip, field).items() if n not in gone}
                setattr(clip, field, kept | dict(getattr(read, field)))

    def _respell(self, asked: Choices) -> None:
        home = self._corpus.clip_set.all()
        emotion = merging.emotion_speller(home)
        speaker = merging.speaker_speller(home)
        for clip in self._changed:
            clip.emotion = emotion(clip.emotion)
            if "speaker" in asked.fields:
                clip.speaker = speaker(
                    clip.origin, merging.published_name(clip.origin, clip.speaker)
                )

    @staticmethod
    def _labels(clip: Clip) -> dict[str, Any]:
        return {name: getattr(clip, name) for name in _LABELS}

    def _entries(self) -> list[Entry]:
        return [Entry(c.name, **self._labels(c)) for c in self._clips if not c.excluded]

    def outcome(self) -> dict[str, Any]:
        return outcome(self._entries(), [])

    @transaction.atomic
    def save(self) -> int:
        """The number of clips that changed."""
        written = {"excluded", *self._differences().fields} & {"excluded", *_LABELS}
        if self._differences().ratings is not None:
            written |= {"ratings", "judgements"}
        Clip.objects.bulk_update(self._changed, sorted(written), _BATCH)
        self._corpus.choices = asdict(self._now)
        self._corpus.save(update_fields=["choices"])
        health.refresh(self._corpus)
        return len(self._changed)

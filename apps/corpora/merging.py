"""Fitting new clips in with those that a corpus has: their spellings, their people and their terms."""

from collections.abc import Callable, Collection

from django.db.models import QuerySet

from apps.corpora.models import Clip, Corpus
from webser.engine.corpora.labels import MAX_LABEL_LENGTH
from webser.engine.corpora.public import PUBLIC
from webser.engine.text import loose_key

MIXED = "mixed"
_TERMS = ("licence", "language", "source")
_JOIN = " + "
_MAX_TERMS_LENGTH = 1000


def emotion_speller(had: QuerySet[Clip]) -> Callable[[str], str]:
    """Spells an emotion as these clips do, or else as it was first asked for."""
    known = {e.casefold(): e for e in had.order_by().values_list("emotion", flat=True).distinct()}
    return lambda emotion: known.setdefault(emotion.casefold(), emotion)


def speaker_speller(had: QuerySet[Clip]) -> Callable[[str, str], str]:
    """Names a speaker of an origin as these clips do.

    People of another origin than the first clip's are other people, and are named as in `ravdess/03`.
    """
    rows = set(had.order_by().values_list("origin", "speaker").distinct())
    known = {(origin, loose_key(published_name(origin, name))): name for origin, name in rows}
    taken = {loose_key(name) for _, name in rows}
    home = had.values_list("origin", flat=True).first()

    def spell(origin: str, name: str) -> str:
        key = loose_key(name)
        is_guest = home not in (None, origin) and (origin or key in taken)
        new = f"{origin or 'own'}/{name}"[:MAX_LABEL_LENGTH] if is_guest else name
        return known.setdefault((origin, key), new) if name else ""

    return spell


def published_name(origin: str, speaker: str) -> str:
    return speaker.removeprefix(f"{origin}/") if origin else speaker


def merge_terms(corpus: Corpus, origins: Collection[str]) -> None:
    """Add the terms of the public corpora whose first clips are about to arrive."""
    had = set(corpus.clip_set.order_by().values_list("origin", flat=True).distinct())
    for origin in sorted({*origins} - had - {""}):
        for field in _TERMS:
            own, new = getattr(corpus, field), getattr(PUBLIC[origin], field)
            if new not in own.split(_JOIN):
                setattr(corpus, field, _JOIN.join(filter(None, [own, new]))[-_MAX_TERMS_LENGTH:])
    if len(had | {*origins}) > 1:
        corpus.layout = MIXED
    corpus.save(update_fields=["layout", *_TERMS])

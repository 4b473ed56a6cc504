"""A corpus's counts and health. They are stored, so that its page is quick at any size."""

from collections import Counter
from typing import Any

import numpy as np
from django.db.models import Count, F

from apps.corpora.models import Corpus
from apps.corpora.state import state_of
from webser.engine.corpora.splits import PARTS
from webser.engine.data.protocols import speaker_predicts_label
from webser.engine.emotions import ordered

FLAGS = {
    "conflict": "The same sound under different labels",
    "twin": "The same sound as another clip; never split from it",
    "silent": "Silent",
    "clipped": "Clipped",
    "short": "Very short: under 0.7 s",
}
_IMBALANCE = 3
_CHARTED_SPEAKERS = 100


def _flag_clips(corpus: Corpus) -> None:
    clips = corpus.clip_set.all()
    clips.exclude(flag=F("fault")).update(flag=F("fault"))
    used = clips.filter(excluded=False)
    sounds = used.order_by().values("digest")
    for flag, distinct in (("twin", Count("pk")), ("conflict", Count("emotion", distinct=True))):
        used.filter(digest__in=sounds.annotate(n=distinct).filter(n__gt=1).values("digest")).update(
            flag=flag
        )


def _warnings(emotions: Counter[str], by_speaker: Counter[tuple[str, str]]) -> list[str]:
    warnings = []
    named = Counter({key: count for key, count in by_speaker.items() if key[0]})
    if unnamed := by_speaker.total() - named.total():
        warnings.append(
            f"{unnamed:,} clips name no speaker, so scores will say that speakers may be shared."
        )
    if speaker_predicts_label(named):
        warnings.append(
            "Each speaker has nearly one emotion only, so a random split would measure the speaker."
        )
    if emotions:
        (common, most), (rare, least) = emotions.most_common()[0], emotions.most_common()[-1]
        if most > _IMBALANCE * least:
            warnings.append(
                f"The classes are uneven: {most:,} clips are {common}, and {least:,} are {rare}. "
                "Judge models by UAR rather than accuracy."
            )
    return warnings


def refresh(corpus: Corpus) -> None:
    """Recount after any change. Excluded clips count for nothing."""
    _flag_clips(corpus)
    rows = list(
        corpus.clip_set.filter(excluded=False).values_list("speaker", "emotion", "seconds", "flag")
    )
    by_speaker = Counter((speaker, emotion) for speaker, emotion, _, _ in rows)
    emotions = Counter(emotion for _, emotion, _, _ in rows if emotion)
    speakers = Counter(speaker for speaker, _, _, _ in rows)
    charted = sorted(name for name, _ in speakers.most_common(_CHARTED_SPEAKERS))
    seconds = [length for _, _, length, _ in rows]
    counts, edges = np.histogram(seconds, bins=30)
    # Lists of pairs throughout, because PostgreSQL reorders the keys of a JSON object.
    summary: dict[str, Any] = {
        "clips": len(rows),
        "seconds": sum(seconds),
        "speakers": len(speakers.keys() - {""}),
        "emotions": [[name, emotions[name]] for name in ordered(emotions)],
        "charted_speakers": charted,
        "by_speaker": [
            [name, [by_speaker[who, name] for who in charted]] for name in ordered(emotions)
        ],
        "durations": {"counts": counts.tolist(), "edges": edges.tolist()},
        "flags": sorted(Counter(flag for *_, flag in rows if flag).items()),
        "excluded": corpus.clip_set.filter(excluded=True).count(),
        "skipped": corpus.skippedfile_set.count(),
        "warnings": _warnings(emotions, by_speaker),
    }
    used = corpus.clip_set.filter(excluded=False)
    parts = Counter(used.values_list("split", flat=True))
    rated = Counter(name for ratings in used.values_list("ratings", flat=True) for name in ratings)
    summary["splits"] = [[part, parts[part]] for part in PARTS if parts[part]]
    summary["ratings"] = [{"name": name, "clips": rated[name]} for name in sorted(rated)]
    corpus.summary, corpus.state = summary, state_of(corpus.clip_set.all())
    corpus.save(update_fields=["summary", "state"])

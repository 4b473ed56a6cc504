"""A corpus's counts and health. They are stored, so that its page is quick at any size."""

from collections import Counter
from typing import Any

import numpy as np
from django.db.models import Count, F

from apps.corpora import raters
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
UNLABELLED = "no emotion"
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
    if speaker_predicts_label(Counter({key: n for key, n in named.items() if key[1]})):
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


def _split_warnings(by_part: Counter[tuple[str, str]]) -> list[str]:
    """From the count of clips by part and speaker."""
    warnings = []
    speakers = {part: {who for p, who in by_part if p == part and who} for part in PARTS}
    if shared := speakers["test"] & (speakers["train"] | speakers["dev"]):
        warnings.append(
            f"The official split tests {len(shared):,} of the speakers that it trains on, so its "
            "scores are not those of unseen speakers."
        )
    outside = sum(count for (part, _), count in by_part.items() if not part)
    if 0 < outside < by_part.total():
        warnings.append(f"{outside:,} clips are in no part of the official split.")
    return warnings


def refresh(corpus: Corpus) -> None:
    """Recount after any change. Excluded clips count for nothing."""
    _flag_clips(corpus)
    used = corpus.clip_set.filter(excluded=False)
    rows = list(used.values_list("speaker", "emotion", "seconds", "flag"))
    by_part = Counter(used.values_list("split", "speaker"))
    parts = Counter(part for part, _ in by_part.elements())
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
            [name or UNLABELLED, [by_speaker[who, name] for who in charted]]
            for name in ordered(emotion for _, emotion in by_speaker)
        ],
        "durations": {"counts": counts.tolist(), "edges": edges.tolist()},
        "flags": sorted(Counter(flag for *_, flag in rows if flag).items()),
        "excluded": corpus.clip_set.filter(excluded=True).count(),
        "unnamed": speakers[""],
        "skipped": corpus.skippedfile_set.count(),
        "warnings": [*_warnings(emotions, by_speaker), *_split_warnings(by_part)],
        "splits": [[part, parts[part]] for part in PARTS if parts[part]],
        "ratings": raters.ratings_summary(used),
        "votes": raters.votes_summary(used),
    }
    corpus.summary, corpus.state = summary, state_of(corpus.clip_set.all())
    corpus.save(update_fields=["summary", "state"])

"""What a corpus's raters said: the spread of each rating and of their votes, and their agreement."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.corpora.models import Clip
from webser.engine.corpora.agreement import rating_agreement, vote_agreement
from webser.engine.emotions import ordered

_BINS = 20


def ratings_summary(clips: QuerySet[Clip]) -> list[dict[str, Any]]:
    by_name: dict[str, list[list[float]]] = defaultdict(list)
    for ratings, judgements in clips.exclude(ratings={}).values_list("ratings", "judgements"):
        for name, mean in ratings.items():
            by_name[name].append(judgements.get(name, [mean]))
    return [_rating(name, by_name[name]) for name in sorted(by_name)]


def _rating(name: str, judged: list[list[float]]) -> dict[str, Any]:
    means = np.array([sum(values) / len(values) for values in judged])
    counts, edges = np.histogram(means, _edges(means))
    return {
        "name": name,
        "clips": len(judged),
        "mean": float(means.mean()),
        "least": float(means.min()),
        "most": float(means.max()),
        "raters": sum(map(len, judged)) / len(judged),
        "agreement": rating_agreement(judged),
        "histogram": {"counts": counts.tolist(), "edges": edges.tolist(), "title": name},
    }


def _edges(means: Any) -> Any:
    """Ratings come in steps. Bins of whole steps keep a comb out of the chart."""
    steps = np.unique(means.round(6))
    step = float(np.diff(steps).min()) if len(steps) > 1 else 1.0
    width = step * max(1, np.ceil(np.ptp(steps) / step / _BINS))
    return steps[0] - step / 2 + width * np.arange(int((np.ptp(steps) + step / 2) / width) + 2)


def votes_summary(clips: QuerySet[Clip]) -> dict[str, Any] | None:
    rows = list(clips.exclude(votes={}).values_list("emotion", "votes"))
    voted = [votes for _, votes in rows]
    confirmed = [votes.get(label) == max(votes.values()) for label, votes in rows if label]
    pooled: Counter[str] = Counter()
    for votes in voted:
        pooled.update(votes)
    if not voted:
        return None
    return {
        "clips": len(voted),
        "raters": pooled.total() / len(voted),
        "agreement": vote_agreement(voted),
        "confirmed": sum(confirmed) / len(confirmed) if confirmed else None,
        "shares": [[name, pooled[name] / pooled.total()] for name in ordered(pooled)],
    }

"""A short hash of what a corpus holds, by which a result knows that its corpus has changed."""

import hashlib
import json
from typing import Any

from django.db.models import QuerySet


def state_of(clips: QuerySet[Any]) -> str:
    """Of all that training reads from those that are not excluded, in whatever order they came."""
    rows = clips.filter(excluded=False).values_list(
        "digest", "emotion", "speaker", "split", "ratings"
    )
    lines = sorted(json.dumps(row, sort_keys=True) for row in rows)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]

"""The one rule for which scores may be ranked together."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any


def key_of_test(
    protocol: str, tested: Iterable[Mapping[str, Any]], subject: Any, digests: Iterable[str]
) -> str:
    """Equal for tests of the same emotions or rating, on the same clips, of corpora in the same state.

    Random splits of one corpus are ranked together, whichever clips their seeds drew.
    """
    corpora = sorted((each["id"], each["state"]) for each in tested)
    clips = [] if protocol == "random" else sorted(digests)
    return hashlib.sha256(json.dumps([protocol, corpora, subject, clips]).encode()).hexdigest()[:16]

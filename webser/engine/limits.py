"""Limits that the engine keeps with or without a server."""

import os


def max_clip_seconds() -> float:
    """The longest sound that is imported, or predicted, as one clip."""
    return float(os.environ.get("WEBSER_MAX_CLIP_SECONDS") or 300)

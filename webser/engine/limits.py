"""Limits that the engine keeps with or without a server."""

import os


def max_clip_seconds() -> float:
    """The longest sound that is imported, or predicted, as one clip."""
    return float(os.environ.get("WEBSER_MAX_CLIP_SECONDS") or 300)


def max_recording_hours() -> float:
    """The longest file that is decoded at all. A timeline's lanes count together."""
    return float(os.environ.get("WEBSER_MAX_RECORDING_HOURS") or 24)

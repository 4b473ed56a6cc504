"""Checking how a recording is asked to be analysed, before any work is queued."""

from collections.abc import Sequence
from typing import Literal

from webser.engine.errors import AudioError
from webser.engine.timeline.stream import check_frame
from webser.engine.timeline.turns import Turn

MAX_SPEAKERS = 20
type SpeakerCount = int | Literal["auto"]


def speaker_count(text: str | int) -> SpeakerCount:
    """From what a user typed."""
    offered: dict[str, SpeakerCount] = {str(n): n for n in range(1, MAX_SPEAKERS + 1)}
    offered["auto"] = "auto"
    if (count := offered.get(str(text).strip().lower())) is None:
        raise AudioError(
            f"“{text}” is no number of speakers. Give one from 1 to {MAX_SPEAKERS}, or auto."
        )
    return count


def check_options(
    *, channels: str, speakers: SpeakerCount, turns: Sequence[Turn], frame_seconds: float | None
) -> None:
    check_frame(frame_seconds)
    if speaker_count(speakers) != "auto" and turns:
        raise AudioError("The turns say who speaks. Give them or a number of speakers, not both.")
    if turns and channels not in ("auto", "mix") and not channels.isdigit():
        raise AudioError("Turns are for one lane. Mix the channels, or choose one of them.")
    if frame_seconds and (turns or speakers not in (1, "auto")):
        raise AudioError(
            "Fixed frames cannot end where the speaker changes. Let the segments follow the speech."
        )

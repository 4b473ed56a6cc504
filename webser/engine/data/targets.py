"""What a run learns: which emotions, which ratings, and so from which clips."""

from collections.abc import Sequence
from dataclasses import replace

from webser.engine.data.clips import Clip
from webser.engine.emotions import emotion_name, ordered
from webser.engine.errors import ExperimentError
from webser.engine.text import tidy

_LEAST_RATED_CLIPS = 10


def emotions_of(clips: Sequence[Clip]) -> list[str]:
    return ordered({clip.emotion for clip in clips} - {""})


def ratings_of(clips: Sequence[Clip]) -> list[str]:
    """The ratings that can be learnt: those that vary, and that enough clips have."""
    values: dict[str, list[float]] = {}
    for clip in clips:
        for name, value in clip.ratings.items():
            values.setdefault(name, []).append(value)
    return sorted(
        name
        for name, given in values.items()
        if len(given) >= _LEAST_RATED_CLIPS and min(given) < max(given)
    )


def choose_ratings(clips: Sequence[Clip], names: Sequence[str] | None) -> list[str]:
    """The ratings of these names or, with `None`, all that can be learnt."""
    present = {name.casefold(): name for name in ratings_of(clips)}
    wanted = list(present) if names is None else [tidy(name).casefold() for name in names]
    if absent := [name for name in wanted if name not in present]:
        raise ExperimentError(
            f"“{absent[0]}” is not a rating that varies over {_LEAST_RATED_CLIPS} or more training "
            f"clips. There are: {', '.join(present.values()) or 'none'}."
        )
    return [name for key, name in present.items() if key in wanted]


def keep_rated(
    clips: Sequence[Clip], ratings: Sequence[str], emotions: Sequence[str] = ()
) -> list[Clip]:
    """The clips that have any of these ratings, and one of `emotions` if given, without their emotions."""
    if not ratings:
        raise ExperimentError("There is no rating to learn. Import a sheet with a numeric column.")
    wanted = set(map(emotion_name, emotions))
    kept = [
        replace(clip, emotion="")
        for clip in clips
        if clip.ratings.keys() & ratings and (not wanted or clip.emotion in wanted)
    ]
    choose_ratings(kept, ratings)
    return kept

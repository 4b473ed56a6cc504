"""A timeline in the forms that other programs open."""

import html
import json
from collections.abc import Callable, Sequence
from itertools import pairwise

from webser.engine.sheets import to_csv
from webser.engine.timeline.stream import Segment

Segments = Sequence[Segment]


def _json(segments: Segments, seconds: float) -> str:
    return (
        json.dumps({"seconds": seconds, "segments": [segment.model_dump() for segment in segments]})
        + "\n"
    )


def _csv(segments: Segments, _seconds: float) -> str:
    rows = [{"start": s.start, "end": s.end, "channel": s.channel} | s.cells() for s in segments]
    header = list(rows[0]) if rows else ["start", "end", "channel", "emotion", "unsure"]
    return to_csv([header, *([row[name] for name in header] for row in rows)])


def _with_channels(segments: Segments) -> list[tuple[Segment, str]]:
    """Each segment's caption, which names its channel only where there are several."""
    several = len({segment.channel for segment in segments}) > 1
    return [(s, f"channel {s.channel}: {s.caption}" if several else s.caption) for s in segments]


def _vtt(segments: Segments, _seconds: float) -> str:
    def clock(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    cues = [
        f"{clock(s.start)} --> {clock(s.end)}\n{html.escape(text, False)}\n"
        for s, text in _with_channels(segments)
    ]
    return "\n".join(["WEBVTT\n", *cues])


def _audacity(segments: Segments, _seconds: float) -> str:
    return "".join(f"{s.start:.3f}\t{s.end:.3f}\t{text}\n" for s, text in _with_channels(segments))


def _textgrid(segments: Segments, seconds: float) -> str:
    """Praat's long text form. A tier must cover all of the time, so pauses are empty intervals."""
    channels = sorted({segment.channel for segment in segments}) or [0]
    extent = ["xmin = 0", f"xmax = {seconds}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(channels)}", "item []:"]
    for tier, channel in enumerate(channels, 1):
        texts = {s.start: s.caption.replace('"', '""') for s in segments if s.channel == channel}
        edges = sorted({0, seconds, *texts, *(s.end for s in segments if s.channel == channel)})
        lines += [
            f"item [{tier}]:",
            'class = "IntervalTier"',
            f'name = "channel {channel}"',
            *extent,
        ]
        lines.append(f"intervals: size = {len(edges) - 1}")
        for number, (start, end) in enumerate(pairwise(edges), 1):
            lines += [
                f"intervals [{number}]:",
                f"xmin = {start}",
                f"xmax = {end}",
                f'text = "{texts.get(start, "")}"',
            ]
    return "\n".join(lines) + "\n"


FORMS: dict[str, tuple[str, str, Callable[[Segments, float], str]]] = {
    "csv": ("CSV", "text/csv", _csv),
    "json": ("JSON", "application/json", _json),
    "vtt": ("WebVTT", "text/vtt", _vtt),
    "txt": ("Audacity labels", "text/plain", _audacity),
    "TextGrid": ("Praat TextGrid", "text/plain", _textgrid),
}
"""By file extension: the form's name, its media type, and a writer of segments and total seconds."""

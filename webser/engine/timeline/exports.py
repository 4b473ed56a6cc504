"""A timeline in the forms that other programs open."""

import html
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from webser.engine.sheets import to_csv
from webser.engine.timeline.stream import FIRST_SPEAKER
from webser.engine.timeline.summary import Analysis, by_speaker
from webser.engine.timeline.tables import Table

Interval = tuple[float, float, str]


def document(analysis: Analysis, file: str, model: str) -> dict[str, Any]:
    """As the JSON export and the API give it."""
    return {
        "file": file,
        "model": model,
        "seconds": analysis.seconds,
        "notes": analysis.notes,
        "speakers": [speaker.model_dump() for speaker in analysis.speakers],
        "segments": [segment.model_dump() for segment in analysis.segments],
    }


def _json(analysis: Analysis, file: str, model: str) -> str:
    return json.dumps(document(analysis, file, model)) + "\n"


def _csv(analysis: Analysis, file: str, model: str) -> str:
    table = Table("segment", analysis.labels, analysis.ratings)
    return to_csv([table.header, *table.rows(analysis, file=file, model=model)])


def _names_speakers(analysis: Analysis) -> bool:
    """A lone speaker whom nobody has named needs no name in a caption."""
    return any(segment.speaker != FIRST_SPEAKER for segment in analysis.segments)


def _vtt(analysis: Analysis, _file: str, _model: str) -> str:
    def clock(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    named = _names_speakers(analysis)
    shares = [
        f"{s.speaker}: {s.talk_share:.0%} of the talk, mostly {s.emotion}"
        for s in (analysis.speakers if named else [])
    ]
    blocks = [f"NOTE {html.escape(note, False)}\n" for note in [*analysis.notes, *shares]]
    for s in analysis.segments:
        voice = f"<v {html.escape(s.speaker, False)}>" if named else ""
        blocks.append(
            f"{clock(s.start)} --> {clock(s.end)}\n{voice}{html.escape(s.caption, False)}\n"
        )
    return "\n".join(["WEBVTT\n", *blocks])


def _audacity(analysis: Analysis, _file: str, _model: str) -> str:
    named = _names_speakers(analysis)
    return "".join(
        f"{s.start:.3f}\t{s.end:.3f}\t{s.speaker + ': ' if named else ''}{s.caption}\n"
        for s in analysis.segments
    )


def _rttm(analysis: Analysis, file: str, _model: str) -> str:
    """Who spoke when. Its fields are parted by spaces, and none is for an emotion."""

    def word(text: str) -> str:
        return "_".join(text.split())

    name = word(PurePath(file).stem) or "recording"
    return "".join(
        f"SPEAKER {name} 1 {s.start:.3f} {s.seconds:.3f} <NA> <NA> {word(s.speaker)} <NA> <NA>\n"
        for s in analysis.segments
        if not s.is_silent
    )


def _tiers(analysis: Analysis) -> dict[str, list[Interval]]:
    """A tier for each speaker, and after those, tiers of numbers such as “Ann - arousal”."""
    speakers = by_speaker(analysis.segments) or {FIRST_SPEAKER: []}
    tiers = {name: [(s.start, s.end, s.caption) for s in own] for name, own in speakers.items()}
    for name, own in speakers.items():
        for scale in ("arousal", "valence"):
            if rated := [s for s in own if getattr(s, scale) is not None]:
                tiers[f"{name} - {scale}"] = [
                    (s.start, s.end, f"{getattr(s, scale):.2f}") for s in rated
                ]
    return tiers


def _covering(intervals: Sequence[Interval], seconds: float) -> Iterator[Interval]:
    """A tier must cover all of the time once, so pauses are empty and overlaps are cut."""
    reached = 0.0
    for start, end, text in [*intervals, (seconds, seconds, "")]:
        if start > reached:
            yield reached, start, ""
            reached = start
        if end > reached:
            yield reached, end, text
            reached = end


def _textgrid(analysis: Analysis, _file: str, _model: str) -> str:
    """Praat's long text form."""

    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    tiers = _tiers(analysis)
    extent = ["xmin = 0", f"xmax = {analysis.seconds}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for tier, (name, marked) in enumerate(tiers.items(), 1):
        intervals = list(_covering(marked, analysis.seconds))
        lines += [f"item [{tier}]:", 'class = "IntervalTier"', f"name = {quoted(name)}", *extent]
        lines.append(f"intervals: size = {len(intervals)}")
        for number, (start, end, text) in enumerate(intervals, 1):
            lines += [f"intervals [{number}]:", f"xmin = {start}", f"xmax = {end}"]
            lines.append(f"text = {quoted(text)}")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Form:
    title: str
    media_type: str
    writer: Callable[[Analysis, str, str], str]


FORMS = {
    "csv": Form("CSV", "text/csv", _csv),
    "json": Form("JSON", "application/json", _json),
    "vtt": Form("WebVTT", "text/vtt", _vtt),
    "txt": Form("Audacity labels", "text/plain", _audacity),
    "TextGrid": Form("Praat TextGrid", "text/plain", _textgrid),
    "rttm": Form("RTTM", "text/plain", _rttm),
}
"""By file extension."""


def write(form: str, analysis: Analysis, *, file: str, model: str) -> str:
    return FORMS[form].writer(analysis, file, model)

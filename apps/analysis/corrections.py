"""Users' own labels and speakers on a timeline, and making clips of the labelled segments."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from django.db import transaction

from apps.analysis.models import Recording, Segment
from apps.corpora.models import Corpus
from apps.corpora.services import add_clips, create_corpus, relabel
from apps.ui.forms import clean_name
from webser.engine.arrays import Floats
from webser.engine.corpora.ingest import store_sound
from webser.engine.corpora.records import Entry, Layout
from webser.engine.emotions import emotion_name
from webser.engine.errors import WebserError
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import from_pcm16
from webser.engine.text import loose_key, tidy

_CORRECTIONS = Layout("corrections", "Corrected segments")
_NOBODY_KNOWN = re.compile(r"(speaker|spk|channel|track|left|right|[\W\d_])+|\w", re.IGNORECASE)
"""Names that stand for somebody else in every recording."""


def change(segment: Segment, *, label: str | None = None, speaker: str | None = None) -> None:
    """Whatever is `None` stays as it is. An empty label gives the model's back.

    The recording is to be summarised afterwards.
    """
    if speaker is not None:
        segment.speaker = _spelt(segment.recording, speaker)
        segment.save(update_fields=["speaker"])
    if label is not None:
        segment.correction = emotion_name(clean_name(label, "emotion")) if label else ""
        segment.save(update_fields=["correction"])


def _spelt(recording: Recording, name: str) -> str:
    """As the recording already spells it, if it has that speaker."""
    name = clean_name(name, "speaker")
    known = recording.segment_set.order_by().values_list("speaker", flat=True)
    return next((each for each in known.distinct() if loose_key(each) == loose_key(name)), name)


@transaction.atomic
def rename_speakers(recording: Recording, names: Mapping[str, str]) -> None:
    """New names by old, all at once, so that two can swap. Speakers who get one name are merged."""
    rows = list(recording.segment_set.only("speaker", "recording"))
    known = dict.fromkeys(row.speaker for row in rows)
    wanted = {tidy(old): clean_name(new, "speaker") for old, new in names.items()}
    if missing := wanted.keys() - known:
        raise WebserError(f"This recording has no speaker “{min(missing)}”, or no longer has.")
    spellings = {loose_key(name): name for name in known if wanted.get(name, name) == name}
    for old, new in wanted.items():
        own = [row.pk for row in rows if row.speaker == old]
        name = spellings.setdefault(loose_key(new), new)
        recording.segment_set.filter(pk__in=own).update(speaker=name)


@transaction.atomic
def add_to_corpus(
    recording: Recording, *, corpus_name: str, speaker: str
) -> tuple[Corpus, int, int]:
    """Make a clip of each labelled segment that has none there yet, and update the others' labels.

    `speaker` is for the new clips only. Gives how many were added, and how many relabelled.
    """
    labelled = recording.segment_set.exclude(correction="")
    prefix = f"recording {recording.pk}/"
    segments = {f"{prefix}{each.channel}-{each.start:.2f}.wav": each for each in labelled}
    if not segments or not recording.sound_path.exists():
        raise WebserError(
            "Label at least one segment first. The recording's audio must have been kept."
        )
    recording.team.lock()
    name = clean_name(corpus_name, "corpus")
    corpus = recording.team.corpus_set.filter(name=name).first() or create_corpus(
        recording.team, name, _CORRECTIONS
    )
    had = dict(corpus.clip_set.filter(name__startswith=prefix).values_list("name", "emotion"))
    new = {clip: segment for clip, segment in segments.items() if clip not in had}
    changed = {
        c: s.correction for c, s in segments.items() if had.get(c, s.correction) != s.correction
    }
    for label in set(changed.values()):
        names = [clip for clip in changed if changed[clip] == label]
        relabel(corpus, corpus.clip_set.filter(name__in=names), label)
    if new:
        _add(corpus, recording, new, clean_name(speaker, "speaker") if tidy(speaker) else "")
    return corpus, len(new), len(changed)


def _add(corpus: Corpus, recording: Recording, segments: dict[str, Segment], speaker: str) -> None:
    lanes = {segment.channel for segment in segments.values()}

    def who(segment: Segment) -> str:
        if speaker:
            return f"{speaker[:80]} {segment.speaker[:19]}" if len(lanes) > 1 else speaker
        is_local = _NOBODY_KNOWN.fullmatch(segment.speaker)
        return (
            f"{segment.speaker[:60]} of recording {recording.pk}" if is_local else segment.speaker
        )

    with tempfile.TemporaryDirectory(dir=recording.folder) as scratch:
        store = Path(scratch) / "store"
        sounds = [
            store_sound(Entry(name, s.correction, who(s)), _sound(recording, s), SPEECH_RATE, store)
            for name, s in segments.items()
        ]
        add_clips(corpus, sounds, store)


def _sound(recording: Recording, segment: Segment) -> Floats:
    lanes = recording.channels
    first, last = (2 * len(lanes) * round(at * SPEECH_RATE) for at in (segment.start, segment.end))
    with recording.sound_path.open("rb") as file:
        file.seek(first)
        return from_pcm16(file.read(last - first))[lanes.index(segment.channel) :: len(lanes)]

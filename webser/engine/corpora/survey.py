"""Working out a folder's layout and labels, without decoding anything."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from webser.engine.corpora import label_sheet, paths
from webser.engine.corpora.files import Files, find_files
from webser.engine.corpora.public import COMMON_VOICE, READERS, common_voice_speakers
from webser.engine.corpora.records import Choices, Entry, Layout, Limits, Listing, Skipped
from webser.engine.emotions import emotion_name
from webser.engine.errors import CorpusError
from webser.engine.text import loose_key

Items = Sequence[Entry | Skipped]


def survey(root: Path, choices: Choices | None = None, limits: Limits | None = None) -> Listing:
    """List the labelled files under `root`. Raises `UnclearLayoutError` rather than guess."""
    choices = choices or Choices()
    files = find_files(root, limits or Limits())
    layout, items = _read(root, files, choices)
    renamed = {
        emotion_name(old).casefold(): emotion_name(new) for old, new in choices.labels.items()
    }
    entries, skipped = [], files.skipped
    for item in items:
        if isinstance(item, Skipped):
            skipped.append(item)
        elif emotion := renamed.get(item.emotion.casefold(), item.emotion):
            entries.append(replace(item, emotion=emotion))
        else:
            skipped.append(Skipped(item.file, f"Its label, “{item.emotion}”, was left out."))
    emotions = _one_spelling((entry.emotion for entry in entries), str.casefold)
    speakers = _one_spelling((entry.speaker for entry in entries), loose_key)
    entries = [
        replace(e, emotion=emotions[e.emotion], speaker=speakers[e.speaker]) for e in entries
    ]
    return Listing(layout, entries, skipped)


def _read(root: Path, files: Files, choices: Choices) -> tuple[Layout, Items]:
    """A sheet with emotions is the user's own word, so it outranks what the names seem to say."""
    chosen = choices.fields
    if choices.plain:
        # A public corpus still brings its own speakers, labels and terms.
        public = None if chosen else _read_public(root, files)
        return public or (paths.LAYOUT, paths.read_plain(files.audio, chosen))
    if paths.is_path_field(chosen.get("emotion", "")) and all(
        paths.is_path_field(name) for role, name in chosen.items() if name and role != "file"
    ):
        return paths.LAYOUT, paths.read_paths(files.audio, {**chosen, "file": ""})
    sheets = label_sheet.LabelSheets(root, files.sheets, files.audio)
    if not (sheets.give_emotions or chosen) and (public := _read_public(root, files)):
        return public
    if sheets.sheets:
        return label_sheet.LAYOUT, sheets.read(chosen)
    return paths.LAYOUT, paths.read_paths(files.audio, chosen)


def _read_public(root: Path, files: Files) -> tuple[Layout, Items] | None:
    audio = files.audio
    names = [PurePosixPath(file) for file in audio]
    read = {layout: [reader(name) for name in names] for layout, reader in READERS.items()}
    counts = Counter({layout: sum(map(bool, labels)) for layout, labels in read.items()})
    (layout, most), (rival, second) = counts.most_common(2)
    if 2 * (counts.total()) <= len(audio):
        return None
    if second > most / 20:
        raise CorpusError(
            f"This holds both {layout.title} and {rival.title}. Import each as its own corpus; "
            "a run can then train on both."
        )
    foreign = f"Its name does not follow the pattern of {layout.title}."
    speakers = common_voice_speakers(root, files.sheets) if layout == COMMON_VOICE else {}
    return layout, [
        Entry(file, labels[0], speakers.get(name.stem, labels[1]), labels[2])
        if labels
        else Skipped(file, foreign)
        for file, name, labels in zip(audio, names, read[layout], strict=True)
    ]


def _one_spelling(values: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """Map every spelling to the commonest of its kind, so that `Anna` and `anna` are one speaker."""
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        kinds[key(value)][value] += 1
    return {value: kind.most_common(1)[0][0] for kind in kinds.values() for value in kind}

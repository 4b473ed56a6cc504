"""Labels that are written in folder names or in parts of file names."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from webser.engine.corpora.labels import Fields, make_entry, preview
from webser.engine.corpora.records import Entry, Layout, Skipped, UnclearLayoutError
from webser.engine.emotions import EMOTIONS, NEUTRAL, emotion_name
from webser.engine.text import tidy

LAYOUT = Layout("folders", "Folders and file names")
_SPEAKER = re.compile(r"(actor|actress|speaker|spk|subject)[\W_]*\w+", re.IGNORECASE)
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval"}


def path_fields(file: str) -> dict[str, str]:
    """`folder 1` holds the file and `folder 2` holds that; `part 1` starts the file's name."""
    path = PurePosixPath(file)
    folders = {f"folder {n}": tidy(name) for n, name in enumerate(reversed(path.parts[:-1]), 1)}
    parts = re.split(r"[\s_.-]+", tidy(path.stem))
    return folders | {f"part {n}": part for n, part in enumerate(parts, 1)}


def is_path_field(name: str) -> bool:
    return re.fullmatch(r"(folder|part) \d+", name) is not None


def _recognise(values: dict[str, list[str]]) -> dict[str, str]:
    """The roles that only one field can play, to judge by its values."""
    fits = {
        "emotion": [
            name
            for name, seen in values.items()
            if 2 * sum(emotion_name(value) in EMOTIONS for value in seen) >= len(seen)
        ],
        "speaker": [name for name, seen in values.items() if all(map(_SPEAKER.fullmatch, seen))],
    }
    roles = {}
    for role, names in fits.items():
        # A file in sad/ that is named sad_01.wav says the same thing twice.
        names = [name for name in names if name.startswith("folder")] or names
        if len(names) == 1:
            roles[role] = names[0]
    return roles


def _checked_values(files: Sequence[str], chosen: Fields) -> dict[str, list[str]]:
    values = preview(map(path_fields, files))
    if missing := [name for name in chosen.values() if name and name not in values]:
        raise UnclearLayoutError(f"The paths have no “{missing[0]}”.", values, {})
    return values


def read_paths(files: Sequence[str], chosen: Fields) -> list[Entry | Skipped]:
    """Label each file by its path, or ask when the paths leave room for doubt."""
    values = _checked_values(files, chosen)
    roles = _recognise(values) | dict(chosen)
    if not roles.get("emotion"):
        raise UnclearLayoutError(
            "Neither a label sheet nor the file names show clearly where the emotion is.",
            values,
            roles,
        )
    unexplained = [
        name
        for name, seen in values.items()
        if name.startswith("folder")
        and name != roles["emotion"]
        and len({value.casefold() for value in seen} - _SPLITS) > 1
    ]
    if unexplained and "speaker" not in roles:
        examples = ", ".join(values[unexplained[0]][:3])
        raise UnclearLayoutError(
            f"Folders such as {examples} may be speakers, and honest scores depend on knowing.",
            values,
            roles,
        )
    return [make_entry(file, path_fields(file), roles, "Its path") for file in files]


def read_plain(files: Sequence[str], chosen: Fields) -> list[Entry | Skipped]:
    """Every file as neutral. Its speaker is known only where the paths, or the user, say so."""
    roles = _recognise(_checked_values(files, chosen)) | dict(chosen) | {"emotion": "plain"}
    return [
        make_entry(file, path_fields(file) | {"plain": NEUTRAL}, roles, "Its path")
        for file in files
    ]

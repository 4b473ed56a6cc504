"""Labels that are written in folder names, or in the names of files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from webser.engine.corpora.files import Files
from webser.engine.corpora.public import COMMON_VOICE, READERS, common_voice_speakers
from webser.engine.corpora.records import Layout, Row
from webser.engine.text import tidy


def path_row(file: str) -> Row:
    """`folder 1` holds the file and `folder 2` holds that; `part 1` starts the file's name."""
    *folders, name = file.split("/")
    cells = {f"folder {n}": tidy(folder) for n, folder in enumerate(reversed(folders), 1)}
    parts = re.split(r"[\s_.-]+", tidy(name.rpartition(".")[0] or name))
    return Row("Its path", cells | {f"part {n}": part for n, part in enumerate(parts, 1)})


def is_path_field(name: str) -> bool:
    return re.fullmatch(r"(folder|part) \d+", name) is not None


def public_field(layout: Layout, role: str) -> str:
    return f"{layout.title} {role}"


def public_layouts(audio: Sequence[str]) -> list[Layout]:
    """The public corpora that the names are from, if most are from any. Strays do not count."""
    names = [PurePosixPath(file) for file in audio]
    counts = Counter({key: sum(map(bool, map(read, names))) for key, read in READERS.items()})
    if 2 * counts.total() <= len(audio):
        return []
    return [key for key, count in counts.most_common() if count > max(counts.values()) / 20]


def public_rows(layout: Layout, root: Path, files: Files) -> dict[str, Row]:
    """What a public corpus says of each file whose name follows its pattern."""
    speakers = common_voice_speakers(root, files.sheets) if layout == COMMON_VOICE else {}
    names = [public_field(layout, role) for role in ("emotion", "speaker", "sex")]
    rows = {}
    for file in files.audio:
        path = PurePosixPath(file)
        if labels := READERS[layout](path):
            emotion, speaker, sex = labels
            values = (emotion, speakers.get(path.stem, speaker), sex)
            rows[file] = Row("Its name", dict(zip(names, values, strict=True)))
    return rows

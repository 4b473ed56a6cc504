"""Finding a corpus's audio files and label sheets."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from webser.engine.corpora.records import Limits, Skipped
from webser.engine.errors import CorpusError
from webser.engine.sheets import SHEET_SUFFIXES

MEDIA_SUFFIXES = frozenset(
    ".wav .wave .w64 .flac .mp3 .m4a .aac .ogg .oga .opus .aif .aiff .aifc .au .caf .amr .wma .wv "
    ".ape .sph .ac3 .webm .mp4 .mov .mkv .mka .avi .flv .wmv .mpg .3gp".split()
)
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")


@dataclass
class Files:
    """Paths relative to the corpus's root, in a fixed order."""

    audio: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def is_litter(name: str) -> bool:
    """Whether an operating system or an office program left this behind."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def files_under(root: Path) -> Iterator[str]:
    """The relative path of every file that is not litter, in a fixed order."""
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        prefix = (Path(parent).relative_to(root).as_posix() + "/").removeprefix("./")
        yield from (prefix + name for name in sorted(names) if not is_litter(name))


def find_files(root: Path, limits: Limits) -> Files:
    """Sort the files under `root` by kind. Notes, pictures and litter are passed over."""
    files = Files()
    for path in files_under(root):
        suffix = PurePosixPath(path).suffix.lower()
        if (printable := path.encode(errors="replace").decode()) != path:
            files.skipped.append(Skipped(printable, "Its name is not valid UTF-8. Rename it."))
        elif suffix in MEDIA_SUFFIXES:
            files.audio.append(path)
        elif suffix in SHEET_SUFFIXES:
            files.sheets.append(path)
        elif suffix in _ARCHIVE_SUFFIXES:
            files.skipped.append(Skipped(path, "An archive inside the corpus. Unpack it first."))
        if len(files.audio) > limits.files:
            raise CorpusError(f"There are over {limits.files:,} audio files. Import them in parts.")
    if not files.audio:
        inner = f" “{files.skipped[0].file}”: {files.skipped[0].reason}" if files.skipped else ""
        raise CorpusError(
            f"No audio was found.{inner or ' A corpus needs files such as WAV, FLAC or MP3.'}"
        )
    return files

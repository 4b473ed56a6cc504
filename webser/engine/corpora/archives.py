"""Unpacking zip and tar archives without trusting them."""

import contextlib
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from webser.engine.corpora.records import Limits
from webser.engine.errors import CorpusError
from webser.engine.progress import Progress, silent

# Recorded sound never shrinks this much, but a bomb does. Small archives of silence are let through.
_MAX_RATIO = 100
_ALWAYS_ALLOWED_BYTES = 64 * 2**20
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError,
           NotImplementedError, UnicodeError)  # fmt: skip
_LINK = "The archive holds a link or a device, “{}”. Pack the real files instead."

Member = tuple[str, int, IO[bytes]]


def unpack(archive: Path, folder: Path, limits: Limits, progress: Progress = silent) -> None:
    """Write an archive's plain files under `folder`, or refuse the archive as a whole."""
    packed = archive.stat().st_size
    unpacked = 0
    try:
        with archive.open("rb") as file:
            for count, (name, size, content) in enumerate(_members(file), 1):
                unpacked += size
                _check_size(count, unpacked, packed, limits)
                _write(content, folder, name)
                progress("Unpacking", file.tell() / packed)
    except _DAMAGE as error:
        raise CorpusError(
            f"The archive is damaged or cut short ({error}). Download or pack it again."
        ) from error


def _members(file: IO[bytes]) -> Iterator[Member]:
    starts_as_zip = file.read(2) == b"PK"
    file.seek(0)
    if starts_as_zip:
        return _zip_members(file)
    if tarfile.is_tarfile(file):
        return _tar_members(file)
    raise CorpusError("This file is not a zip or tar archive. Pack the corpus's folder as a zip.")


def _zip_members(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            name = info.filename
            if not info.flag_bits & _ZIP_UTF8:
                # macOS writes UTF-8 names without the flag that says so.
                with contextlib.suppress(UnicodeError):
                    name = name.encode("cp437").decode()
            if stat.S_ISLNK(info.external_attr >> 16):
                raise CorpusError(_LINK.format(name))
            if info.flag_bits & _ZIP_ENCRYPTED:
                raise CorpusError("The archive has a password. Pack it again without one.")
            if not name.endswith(("/", "\\")):
                with archive.open(info) as content:
                    yield name, info.file_size, content


def _tar_members(file: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=file, errors="replace") as archive:
        for info in archive:
            if info.isfile() and (content := archive.extractfile(info)):
                yield info.name, info.size, content
            elif not info.isdir():
                raise CorpusError(_LINK.format(info.name))


def _check_size(count: int, unpacked: int, packed: int, limits: Limits) -> None:
    if count > limits.files:
        raise CorpusError(f"The archive holds over {limits.files:,} files. Import it in parts.")
    if unpacked > limits.unpacked_bytes:
        raise CorpusError(
            f"The archive unpacks to over {limits.unpacked_bytes / 1e9:g} GB. Import it in parts."
        )
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * packed):
        raise CorpusError(
            f"The archive unpacks to over {_MAX_RATIO} times its size, which sound never does. "
            "Pack the audio files and the label sheet alone."
        )


def safe_path(name: str) -> PurePosixPath:
    """A relative path from someone else's machine, refused if it could leave its folder."""
    path = PurePosixPath(name.replace("\\", "/"))
    leaves = path.is_absolute() or ".." in path.parts or PureWindowsPath(name).is_absolute()
    if leaves or not path.parts or "\0" in name:
        raise CorpusError(f"The path “{name}” leads outside the corpus. Pack the folder itself.")
    if len(name) > 900 or any(len(part.encode(errors="replace")) > 255 for part in path.parts):
        raise CorpusError(f"The path “{name[:60]}…” is too long. Shorten it.")
    return path


def _write(content: IO[bytes], folder: Path, name: str) -> None:
    target = folder / safe_path(name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            shutil.copyfileobj(content, file, 2**20)
    except (FileExistsError, NotADirectoryError) as error:
        raise CorpusError(f"The archive holds “{name}” twice. Pack it again.") from error

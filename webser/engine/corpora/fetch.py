"""Fetching RAVDESS from its makers. The address is fixed here, and no user can supply another."""

import hashlib
import http.client
import urllib.request
from importlib.metadata import version
from pathlib import Path

from webser.engine.errors import CorpusError
from webser.engine.progress import Progress, silent
from webser.engine.storage import atomic

RAVDESS_URL = "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip"
RAVDESS_MD5 = "bc696df654c87fed845eb13823edef8a"
_MAX_BYTES = 10**9
_BY_HAND = f"Retry, or download {RAVDESS_URL} yourself and upload it."


def fetch_ravdess(target: Path, progress: Progress = silent) -> None:
    digest = hashlib.md5(usedforsecurity=False)
    # Zenodo turns away clients that name only their library.
    request = urllib.request.Request(
        RAVDESS_URL, headers={"User-Agent": f"webser/{version('webser')}"}
    )
    with atomic(target) as scratch, scratch.open("wb") as file:
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                size = int(response.headers.get("Content-Length", _MAX_BYTES))
                while file.tell() < _MAX_BYTES and (chunk := response.read(2**20)):
                    file.write(chunk)
                    digest.update(chunk)
                    progress("Downloading RAVDESS", file.tell() / size)
        except (OSError, http.client.HTTPException) as error:
            raise CorpusError(f"RAVDESS could not be downloaded ({error}). {_BY_HAND}") from error
        if digest.hexdigest() != RAVDESS_MD5:
            raise CorpusError(
                f"The download was cut short or altered: its checksum is wrong. {_BY_HAND}"
            )

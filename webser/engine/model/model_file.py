"""Models as single files: a zip of a JSON manifest, an ONNX head and plain arrays. No pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError

from webser.engine.data import soundprints
from webser.engine.errors import ModelError
from webser.engine.features.scaling import Scaler
from webser.engine.model.classifier import Classifier
from webser.engine.model.manifest import Manifest
from webser.engine.model.upgrade import upgrade_manifest
from webser.engine.progress import Progress, silent
from webser.engine.storage import atomic

STARTER = Path(__file__).parents[1] / "assets" / "starter.webser"
_MAX_BYTES = 2**30
_PARTS = ("manifest.json", "head.onnx", "arrays.safetensors")
_DIGESTS = "heard"
"""The array of the training clips' digests."""
_PRINTS = "soundprints"
_DAMAGE = (zipfile.BadZipFile, zlib.error, SafetensorError, AttributeError, EOFError, LookupError,
           OSError, RuntimeError, TypeError, ValueError)  # fmt: skip


def save(classifier: Classifier, path: str | Path) -> None:
    heard: dict[str, NDArray[Any]] = {
        _DIGESTS: classifier.training_digests,
        _PRINTS: classifier.training_prints,
    }
    arrays = safetensors.numpy.save({**classifier.scaler.arrays, **heard})
    contents = (classifier.manifest.model_dump_json().encode(), classifier.head, arrays)
    with atomic(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in zip(_PARTS, contents, strict=True):
            archive.writestr(zipfile.ZipInfo(name), content)


def read(path: Path) -> Classifier:
    """Parse a model file of any released format, without running any of it or fetching its encoder."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(archive.getinfo(name).file_size for name in _PARTS) > _MAX_BYTES:
                raise ModelError("This model file cannot be used. It unpacks to over 1 GB.")
            text, head, packed = map(archive.read, _PARTS)
        manifest = Manifest.model_validate(upgrade_manifest(json.loads(text)))
        arrays = safetensors.numpy.load(packed)
        digests = arrays.pop(_DIGESTS).astype(np.uint64).ravel()
        prints = arrays.pop(_PRINTS, soundprints.NONE).astype(np.int8).reshape(-1, soundprints.SIZE)
        return Classifier(manifest, Scaler.checked(manifest.scaling, arrays), head, digests, prints)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = (
            f"Its manifest is invalid at {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        )
        if problem["loc"] == ("format",) or problem["type"] in (
            "extra_forbidden",
            "union_tag_invalid",
        ):
            cause = "It comes from a newer webser."
        raise ModelError(f"This model file cannot be used. {cause}") from error
    except _DAMAGE as error:
        raise ModelError("This is not a webser model file, or it is damaged or missing.") from error


def load(path: str | Path = STARTER, progress: Progress = silent) -> Classifier:
    """A model from anywhere, checked and ready to predict. By default, the starter model."""
    # The onnx package takes 0.2 s to import, which reading one's own models does not need.
    from webser.engine.model.vetting import vet_answers, vet_graph

    classifier = read(Path(path))
    vet_graph(classifier.head)
    classifier.pipeline.front_end.prepare(progress)
    vet_answers(classifier)
    return classifier

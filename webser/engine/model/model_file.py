"""Models as single files: a zip of a JSON manifest, an ONNX head and plain arrays. No pickle."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import ValidationError
from safetensors import SafetensorError

from webser.engine.errors import ModelError, WebserError
from webser.engine.features.scaling import Scaler
from webser.engine.model.classifier import Classifier
from webser.engine.model.manifest import Manifest
from webser.engine.progress import Progress, silent
from webser.engine.recipes import get_recipe
from webser.engine.storage import atomic

STARTER = Path(__file__).parents[1] / "assets" / "starter.webser"
_MAX_BYTES = 2**30
_PARTS = ("manifest.json", "head.onnx", "arrays.safetensors")


def save(classifier: Classifier, path: Path) -> None:
    arrays = safetensors.numpy.save(
        {**classifier.scaler.arrays, "heard": classifier.training_digests}
    )
    contents = (classifier.manifest.model_dump_json(indent=1).encode(), classifier.head, arrays)
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in zip(_PARTS, contents, strict=True):
            archive.writestr(zipfile.ZipInfo(name), content)


def read(path: Path) -> Classifier:
    """Parse a model file, without running any of it or fetching its encoder."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(archive.getinfo(name).file_size for name in _PARTS) > _MAX_BYTES:
                raise ModelError("It unpacks to over 1 GB.")
            text, head, packed = map(archive.read, _PARTS)
        manifest = Manifest.model_validate_json(text)
        arrays = safetensors.numpy.load(packed)
        digests = arrays.pop("heard").astype(np.uint64).ravel()
        recipe = get_recipe(manifest.recipe)
        settings = recipe.resolve(manifest.settings)
        if recipe.pipeline(settings).fingerprint != manifest.features:
            raise ModelError("It was trained on features that this version does not compute.")
        if len(set(manifest.labels)) < len(manifest.labels):
            raise ModelError("It names a label twice.")
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        cause = "It comes from a newer webser." if field == "format" else "Its manifest is invalid."
        raise ModelError(f"This model file cannot be used. {cause}") from error
    except WebserError as error:
        raise ModelError(f"This model file cannot be used. {error}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        SafetensorError,
        KeyError,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise ModelError("This is not a webser model file, or it is damaged or missing.") from error
    return Classifier(
        manifest.model_copy(update={"settings": settings}), Scaler(arrays), head, digests
    )


def load(path: str | Path = STARTER, progress: Progress = silent) -> Classifier:
    """A model from anywhere, checked and ready to predict. By default, the starter model."""
    # The onnx package takes 0.2 s to import, which reading one's own models does not need.
    from webser.engine.model.vetting import vet_answers, vet_graph

    classifier = read(Path(path))
    vet_graph(classifier.head)
    classifier.pipeline.front_end.prepare(progress)
    vet_answers(classifier)
    return classifier

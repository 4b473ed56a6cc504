"""Training and scoring from Python, on folders, with no database."""

import atexit
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from webser.engine.corpora.ingest import Sound, ingest, stored_path
from webser.engine.corpora.records import Choices
from webser.engine.corpora.survey import survey
from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import read_fold_file
from webser.engine.data.speakers import Speaker
from webser.engine.errors import CorpusError
from webser.engine.experiments.design import Design
from webser.engine.experiments.evaluation import evaluate_all
from webser.engine.experiments.study import Findings, Study
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, silent

Corpus = str | Path | Sequence[Clip]
"""A folder, or the clips that `read_corpus` gave."""


@cache
def _store() -> Path:
    """Where this process keeps the sound of the clips that it has read."""
    folder = tempfile.mkdtemp(prefix="webser-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def read_corpus(folder: str | Path, **choices: Any) -> list[Clip]:
    """The labelled clips in a folder of any layout that can be imported. `choices` are `Choices`'s."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise CorpusError(f"{root} is not a folder.")
    listing = survey(root, Choices(**choices))
    clips, skipped = [], list(listing.skipped)
    for item in ingest(root, listing.entries, _store()):
        if isinstance(item, Sound):
            clips.append(_clip(item, item.entry.origin or root.name))
        else:
            skipped.append(item)
    if skipped:
        first = f"{skipped[0].file}: {skipped[0].reason}"
        warnings.warn(f"{len(skipped):,} files were skipped, such as {first}", stacklevel=2)
    return clips


def _clip(sound: Sound, origin: str) -> Clip:
    entry = sound.entry
    return Clip(
        stored_path(_store(), sound.digest),
        sound.digest,
        entry.emotion,
        name=sound.name,
        speaker=Speaker(origin=origin, name=entry.speaker) if entry.speaker else None,
        sex=entry.sex,
        origin=origin,
        split=entry.split,
        ratings=entry.ratings,
    )


def _clips(corpus: Corpus) -> Sequence[Clip]:
    return read_corpus(corpus) if isinstance(corpus, str | Path) else corpus


def train(
    recipe: str,
    corpus: Corpus,
    *,
    test: Corpus | None = None,
    plain: Corpus | None = None,
    fold_file: str | Path | None = None,
    noise: str | Path | None = None,
    progress: Progress = silent,
    **design: Any,
) -> Findings:
    """Score a recipe and fit its model, as `webser train` does. `design` holds fields of `Design`."""
    folds = read_fold_file(str(fold_file), Path(fold_file).read_bytes()) if fold_file else None
    study = Study(
        Design.checked(recipe=recipe, fold_file=folds, **design),
        _clips(corpus),
        plain=None if plain is None else _clips(plain),
        others=None if test is None else {"test": _clips(test)},
    )
    with tempfile.TemporaryDirectory() as work:
        return study.run(Path(work), noise=Path(noise) if noise else None, progress=progress)


def score(
    model: Classifier, corpus: Corpus, *, progress: Progress = silent
) -> list[dict[str, Any]]:
    """Every figure of a model on a corpus: for its emotions, and then for each rating."""
    return [test.document() for test in evaluate_all(model, _clips(corpus), progress=progress)]

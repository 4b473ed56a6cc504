"""Tuning Whisper's middle layers, and then fitting the linear head on what they give."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.data.splits import deal
from webser.engine.features.rows import run_head
from webser.engine.features.whisper import WhisperFrames, tensor_parts
from webser.engine.features.whisper_graph import Encoder
from webser.engine.learners.adapters import adapted_means, tuned_tensors
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.learners.crops import crops
from webser.engine.learners.fitting import device_name, one_cycle, train_network
from webser.engine.learners.heads import fit_head
from webser.engine.learners.offsets import deal_plain
from webser.engine.progress import Progress, within
from webser.engine.runtime.downloads import Tensors, fetch
from webser.engine.runtime.sessions import Network
from webser.engine.runtime.tensorflow_setup import keras

_READ = range(3, 6)
"""The layers, counted from 0, whose means are taught to tell the emotions apart, and feed the head."""
_HEARD_ROWS = 12_000
"""The most of the rows that were tuned on that the head learns from."""
_SPARED_SPEAKERS = 8
_SPARED_CORPUS_SHARE = 0.2
_SMOOTHING = 0.1


def spared_rows(train: Examples, seed: int) -> NDArray[np.bool_]:
    """The rows that the layers are not tuned on, so that confidence can be set on unheard speech.

    They are an eighth of the speakers, and the smallest corpus if it is a small share of the clips.
    """
    spared = np.equal(
        deal(train.groups, train.corpora.tolist(), folds=_SPARED_SPEAKERS, seed=seed), 2
    )
    corpora, counts = np.unique(train.corpora, return_counts=True)
    if counts.min() <= _SPARED_CORPUS_SHARE * len(train):
        spared |= train.corpora == corpora[counts.argmin()]
    return (
        spared
        if len(set(train.labels[~spared])) == len(set(train.labels))
        else np.zeros_like(spared)
    )


def _with_half_heard(plain: Examples, seed: int) -> Examples:
    """The layers hear half of the speakers. The others show how much evidence an emotion needs."""
    return replace(plain, heard=deal_plain(plain, 2, seed) == 2)


def _heard(examples: Examples) -> Examples:
    return examples.only(np.flatnonzero(~examples.unheard))


def _for_the_head(train: Examples, seed: int) -> Examples:
    """All that is unheard, and some of the other clips, each with all its copies."""
    places = np.random.default_rng(seed).permutation(train.clips.max() + 1)[train.clips]
    last = np.sort(places[~train.unheard])[:_HEARD_ROWS][-1]
    return train.only(np.flatnonzero(train.unheard | (places <= last)))


def tune(given: FitInput, pretrained: Tensors, layers: range) -> dict[str, Floats]:
    """The tensors that tuning has changed."""
    given = replace(given, train=crops(given.train, given.plain, given.seed))

    def build(x: Any) -> Any:
        means = adapted_means(x, pretrained, layers, _READ)
        standard = keras.layers.BatchNormalization(momentum=0.9, scale=False, center=False)(means)
        return keras.layers.Dropout(0.2)(standard)

    model, _ = train_network(
        given,
        build,
        lambda: keras.optimizers.AdamW(one_cycle(given), 0.01, global_clipnorm=1),
        _SMOOTHING,
    )
    return tuned_tensors(model, given.settings["kept_change"])


def _through(network: Network, examples: Examples, progress: Progress) -> Examples:
    return replace(
        examples, features=run_head(network, examples.scaler, examples.features, progress)[0]
    )


def tuned(given: FitInput) -> Fitted:
    frames = given.front_end
    assert isinstance(frames, WhisperFrames)
    layers = range(frames.layers, _READ.stop)
    pretrained = fetch(frames.weights, tensor_parts(layers), within(given.progress, 0, 0))
    train = replace(given.train, heard=~spared_rows(given.train, given.seed))
    plain = given.plain and _with_half_heard(given.plain, given.seed)
    heard = replace(
        given,
        train=_heard(train),
        plain=plain and _heard(plain),
        progress=within(given.progress, 0, 0.8),
    )
    changed = tune(heard, pretrained, layers)
    encoder = Encoder(
        lambda name: changed[name] if name in changed else pretrained(name),
        given.train.features[0].shape[1],
    )
    means = encoder.means(encoder.input, layers, _READ)
    # The head learns from the very graph that is served, with its 8-bit weights.
    network = Network(encoder.serialise(means))
    embedded = replace(
        given,
        train=_through(
            network, _for_the_head(train, given.seed), within(given.progress, 0.8, 0.92)
        ),
        plain=plain and _through(network, plain, within(given.progress, 0.92, 0.97)),
        progress=within(given.progress, 0.97, 1),
    )
    fitted = fit_head(embedded, encoder, means)
    return replace(fitted, epochs=given.settings["epochs"], device=device_name())

"""Fitting the projection: one hidden layer, taught by an angular margin to tell speakers apart."""

import numpy as np

from webser.engine.runtime.graph import Graph
from webser.engine.runtime.tensorflow_setup import keras, tf

HIDDEN, WIDTH = 512, 128
EPOCHS, BATCH, SEEN_FRAMES = 10, 128, 16
MARGIN, SHARPNESS = 0.2, 20


def _normalised(frames):
    mean, variance = tf.nn.moments(frames := tf.cast(frames, tf.float32), [-1], keepdims=True)
    return (frames - mean) * tf.math.rsqrt(variance + 1e-5)


def fit(frames, rows, speakers):
    """From the numbers of some examples and of their speakers, to the weights of both layers."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    sample = _normalised(frames[rows[:: len(rows) // 1_000]]).numpy().reshape(-1, frames.shape[2])
    centre, spread = sample.mean(0), sample.std(0)
    hidden, last = keras.layers.Dense(HIDDEN, "relu"), keras.layers.Dense(WIDTH)
    hidden.build([None, len(centre)]), last.build([None, HIDDEN])
    voices = keras.Variable(0.05 * rng.normal(size=(WIDTH, speakers.max() + 1)), dtype="float32")
    weights, steps = [*hidden.weights, *last.weights, voices], EPOCHS * (len(rows) // BATCH)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - 50, warmup_target=2e-3, warmup_steps=50
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=0.1)

    @tf.function
    def step(batch, truth):
        truth = tf.one_hot(truth, voices.shape[1])
        with tf.GradientTape() as tape:
            pooled = tf.reduce_mean(hidden((_normalised(batch) - centre) / spread), 1)
            heard = tf.math.l2_normalize(last(tf.nn.dropout(pooled, 0.1)), 1)
            likeness = heard @ tf.math.l2_normalize(voices.value, 0)
            loss = tf.nn.softmax_cross_entropy_with_logits(
                truth, SHARPNESS * (likeness - MARGIN * truth)
            )
        optimiser.apply(tape.gradient(loss, weights), weights)

    for _ in range(steps):
        chosen = rng.integers(len(rows), size=BATCH)
        seen = rng.random((BATCH, frames.shape[1])).argsort()[:, :SEEN_FRAMES]
        step(frames[rows[chosen, None], seen], speakers[chosen])
    (first, bias), second = hidden.get_weights(), last.get_weights()
    first = first / spread[:, None]
    return (first, bias - centre @ first), second


def graph(layers):
    """From frames of the encoder to a vector each."""
    (first, bias), (second, offset) = layers
    built = Graph([None, len(first)])
    frames = built.op("LayerNormalization", built.input, np.ones(len(first)))
    hidden = built.op("Relu", built.op("Gemm", frames, first, bias))
    return built.serialise(built.op("Gemm", hidden, second, offset))

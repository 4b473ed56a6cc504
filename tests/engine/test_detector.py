import numpy as np
import onnx

from tests import silero, sounds
from webser.engine.runtime.sessions import open_session
from webser.engine.sound.speech import DETECTOR


def test_the_shipped_detector_is_sileros_rearranged():
    assert onnx.load(DETECTOR).graph == silero.rewritten().graph
    rng = np.random.default_rng(0)
    sound = np.concatenate([sounds.hum(), sounds.silence(0.4), 0.1 * rng.normal(size=9_600)])
    state = {name: rng.normal(size=(1, 1, 128)).astype(np.float32) for name in "hc"}
    given = {"input": sound.reshape(-1, 576).astype(np.float32), **state}
    ours, theirs = (open_session(path).run(None, given) for path in (DETECTOR, silero.ORIGINAL))
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)

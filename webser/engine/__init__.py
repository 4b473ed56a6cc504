"""Signal processing and learning, with no Django: usable from a notebook.

from webser.engine import load
model = load("my-model.webser")
model.predict_file("clip.wav")
"""

import lazy_loader

# Lazy, so that importing one light module of the engine does not load ONNX Runtime and FFmpeg.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "sound.audio": ["read_audio"],
        "errors": ["WebserError"],
        "experiments.notebook": ["read_corpus", "score", "train"],
        "model.model_file": ["load", "save"],
        "timeline.recording": ["analyze"],
        "timeline.stream": ["Timeline"],
    },
)

"""Putting the exported graph together."""

import json
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
import onnx
from onnx import helper

from webser.engine.errors import ModelError
from webser.engine.export.cutting import (
    even_spans,
    holds_speech,
    speech_probabilities,
    speech_spans,
)
from webser.engine.export.program import Program, Value
from webser.engine.export.spectrum import at_least_shortest, conditioned, whisper_spectrum
from webser.engine.features.whisper import WhisperEncoder, WhisperFrames
from webser.engine.learners.linear import step_node
from webser.engine.model.classifier import Classifier
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.segments import LONGEST
from webser.engine.sound.speech import DETECTOR, FRAME

_INPUT = "waveform"


def to_onnx(classifier: Classifier, name: str = "", progress: Progress = silent) -> bytes:
    """A graph that takes mono samples at 16 kHz, and gives what `Classifier.predict` gives."""
    front_end = classifier.pipeline.front_end
    if not isinstance(front_end, WhisperEncoder | WhisperFrames) or classifier.scaler.arrays:
        raise ModelError(
            f"Only the Whisper models can be one ONNX graph: the features of {classifier.manifest.recipe} "
            "are computed outside ONNX. Export it as a .webser file, which Python can load."
        )
    front_end.prepare(progress)
    encoder, program = onnx.load(front_end.path), Program()
    outputs = _outputs(classifier, encoder.graph, at_least_shortest(Value(program, _INPUT)))
    for output, value in outputs.items():
        program.name(value, output)
    graph = helper.make_graph(
        program.nodes,
        "webser",
        [_vector(_INPUT, "samples")],
        [_vector(output, f"{output}_size") for output in outputs],
        program.constants,
    )
    model = helper.make_model(
        graph,
        opset_imports=encoder.opset_import,
        ir_version=encoder.ir_version,
        producer_name="webser",
        producer_version=version("webser"),
    )
    helper.set_model_props(model, _metadata(classifier, front_end.weights.repository, name))
    serialised: bytes = model.SerializeToString()
    return serialised


def _vector(name: str, length: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [length])


def _outputs(classifier: Classifier, encoder: onnx.GraphProto, samples: Value) -> dict[str, Value]:
    """Each is the mean over the pieces, in which a piece counts by its length."""
    program, pipeline = samples.program, classifier.pipeline
    head = onnx.load_model_from_string(classifier.head).graph
    inner = dict(zip(classifier.manifest.outputs, (o.name for o in head.output), strict=True))
    tensors: dict[str, str] = {**inner}
    if classifier.manifest.linear_head:
        tensors["embedding"] = step_node(head).input[0]
    found = speech_probabilities(samples)
    speech = holds_speech(samples, found)
    if pipeline.by_segment:
        spoken = speech_spans(samples, found)
        speech |= spoken.size > 0
        even = even_spans(samples.size, LONGEST * FRAME)
        spans = spoken.append(even[: (spoken.size > 0).where(0, even.size)])
    else:
        spans = samples.size.reshape(1).pad(1, 0).reshape(1, 2)

    def answer(number: Value) -> Sequence[Value]:
        span = spans[number]
        power = whisper_spectrum(conditioned(samples[span[0] : span[1]], pipeline.conditioning))
        features = program.include(encoder, power)(encoder.output[0].name)
        if pipeline.front_end.ragged:
            features = features.astype(np.float16).astype(np.float32)
        tensor = program.include(head, features)
        return [tensor(name).reshape(-1) for name in tensors.values()]

    shares = _seconds(spans) / _seconds(spans).sum()
    means = [shares @ stacked for stacked in program.loop(spans.size / 2, answer)]
    outputs = dict(zip(tensors, means, strict=True))
    return outputs | {"has_speech": speech.astype(np.float32).reshape(1)}


def _seconds(spans: Value) -> Value:
    return (spans * [-1, 1]).sum(1).astype(np.float32) / float(SPEECH_RATE)


def _metadata(classifier: Classifier, encoder: str, name: str) -> dict[str, str]:
    manifest = classifier.manifest
    terms = [
        *(
            f"Trained on {s.name} ({s.credit}): {s.licence or 'terms unknown'}."
            for s in manifest.sources
        ),
        f"Holds layers of {encoder}, by OpenAI, under that model's licence.",
        f"Holds Silero VAD:\n{DETECTOR.with_suffix('.LICENSE').read_text()}",
    ]
    facts = manifest.model_dump(
        mode="json", include={"labels", "unsure_below", "sources", "ratings"}
    )
    return {key: json.dumps(value) for key, value in facts.items()} | {
        "model": name,
        "recipe": manifest.recipe,
        "sample_rate": str(SPEECH_RATE),
        "terms": "\n".join(terms),
    }

"""A small helper for writing ONNX graphs by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, load_model_from_string, numpy_helper

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


class Graph:
    """Collects nodes that lead from one float input to float outputs."""

    def __init__(self, input_shape: Sequence[int | None]) -> None:
        self.input = "input"
        self._input_shape = input_shape
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, storing arrays as constants, and return the name of its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if kind in _RUNTIME_OPS else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        array = value.astype(np.float32) if value.dtype.kind == "f" else value
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def take_over(self, graph: bytes, *, before: str) -> str:
        """Start from another `Graph`'s file, up to its first node of some kind. Gives that node's input."""
        other = load_model_from_string(graph).graph
        nodes = list(other.node)
        at = [node.op_type for node in nodes].index(before)
        used = {name for node in nodes[:at] for name in node.input}
        self._nodes = nodes[:at]
        self._constants = [tensor for tensor in other.initializer if tensor.name in used]
        self._input_shape = [d.dim_value or None for d in other.input[0].type.tensor_type.shape.dim]
        return str(nodes[at].input[0])

    def serialise(self, *outputs: str) -> bytes:
        """The finished model file."""
        graph = helper.make_graph(
            self._nodes,
            "webser",
            [helper.make_tensor_value_info(self.input, TensorProto.FLOAT, self._input_shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model: bytes = helper.make_model(
            graph, opset_imports=opsets, ir_version=8
        ).SerializeToString()
        return model

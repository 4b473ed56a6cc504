"""How much arithmetic a graph does, counted from its tensors' shapes and so alike on every machine."""

import math
from typing import Any

import onnx


def _shapes(described: list[dict[str, list[int]]]) -> list[list[int]]:
    return [shape for tensor in described for shape in tensor.values()]


def operations(graph: onnx.GraphProto, profile: list[dict[str, Any]]) -> float:
    """Floating-point operations, from the profile of one run."""
    constants = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    total = 0.0
    for step in profile:
        at, inputs = int(step["node_index"]), _shapes(step["input_type_shape"])
        # ONNX Runtime adds nodes of its own after the graph's, for casts and for inlined functions.
        node = graph.node[at] if at < len(graph.node) else onnx.NodeProto(op_type=step["op_name"])
        # Weights that were packed ahead of the run are absent from its profile.
        if len(node.input) > 1 and node.input[1] in constants:
            inputs[1:2] = [constants[node.input[1]]]
        made = sum(map(math.prod, _shapes(step["output_type_shape"])))
        total += _of_node(node, inputs, made)
    return total


def _of_node(node: onnx.NodeProto, inputs: list[list[int]], made: int) -> float:
    sizes = list(map(math.prod, inputs))
    match node.op_type:
        case "MatMul" | "DynamicQuantizeMatMul" | "CDist":
            return 2 * made * inputs[0][-1]
        case "Gemm":
            return 2 * math.sqrt(made * sizes[0] * sizes[1])
        case "Conv":
            return 2 * made * math.prod(inputs[1][1:])
        case "MultiHeadAttention":
            return 4 * sizes[0] * max(max(shape[1:-1], default=1) for shape in inputs[:2])
        case "AveragePool" | "MaxPool":
            kernel = next(each.ints for each in node.attribute if each.name == "kernel_shape")
            return made * math.prod(kernel)
        case _:
            # These wait for memory, so a number takes about as long as ten operations.
            return 10 * max(made, *sizes[:1], 0)

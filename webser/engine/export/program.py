"""Writing ONNX graphs that have loops, in Python's own operators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import compose, helper, numpy_helper


def _operator(kind: str) -> Callable[[Value, Any], Value]:
    return lambda left, right: left.op(kind, right)


@dataclass(frozen=True)
class Value:
    """A tensor. As in ONNX, integers and floats do not mix, and `/` on integers rounds down."""

    program: Program
    name: str

    __add__, __sub__, __mul__, __truediv__, __mod__, __matmul__ = map(
        _operator, ("Add", "Sub", "Mul", "Div", "Mod", "MatMul")
    )
    __gt__, __ge__, __lt__, __le__, __and__, __or__ = map(
        _operator, ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "And", "Or")
    )

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        return self.program.node(kind, [self, *others], **attributes)[0]

    def __invert__(self) -> Value:
        return self.op("Not")

    def __getitem__(self, at: Any) -> Value:
        """Along the first axis: a slice, positions, or one position."""
        if not isinstance(at, slice):
            return self.op("Gather", at)
        ends = (at.start or 0, np.iinfo(np.int64).max if at.stop is None else at.stop)
        return self.op("Slice", *(self.program.value(end).reshape(1) for end in ends))

    @property
    def size(self) -> Value:
        return self.op("Size")

    def astype(self, kind: type) -> Value:
        return self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(kind)))

    def reshape(self, *shape: int) -> Value:
        return self.op("Reshape", shape)

    def where(self, then: Any, otherwise: Any) -> Value:
        return self.op("Where", then, otherwise)

    def only(self, mask: Value) -> Value:
        return self.op("Compress", mask, axis=0)

    def append(self, *others: Any) -> Value:
        return self.op("Concat", *others, axis=0)

    def pad(self, before: Any, after: Any, mode: str = "constant") -> Value:
        """Along the one axis of a vector."""
        first, last = (self.program.value(amount).reshape(1) for amount in (before, after))
        return self.op("Pad", first.append(last), mode=mode)

    def range(self) -> Value:
        return self.program.node("Range", [0, self, 1])[0]

    def windows(self, number: Value, *, length: int, hop: int) -> Value:
        """Of a vector, in the shape (number, length)."""
        return self[(number.range() * hop).reshape(-1, 1) + np.arange(length)]

    def mean(self) -> Value:
        """Along the last axis, which is kept."""
        return self.op("ReduceMean", axes=[-1])

    def variance(self) -> Value:
        """Of each row."""
        centred = self - self.mean()
        return (centred * centred).mean().reshape(-1)

    def sum(self, axis: int = 0) -> Value:
        return self.op("ReduceSum", [axis], keepdims=0)


class Program:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def value(self, given: Any) -> Value:
        """A tensor as it is, and numbers as a constant."""
        if isinstance(given, Value):
            return given
        array = np.asarray(given)
        return self._constant(array.astype(np.float32) if array.dtype.kind == "f" else array)

    def doubles(self, given: Any) -> Value:
        return self._constant(np.asarray(given, np.float64))

    def _constant(self, array: NDArray[Any]) -> Value:
        name = next(self._names)
        self.constants.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def node(self, kind: str, inputs: Sequence[Any], outputs: int = 1, **named: Any) -> list[Value]:
        names = [next(self._names) for _ in range(outputs)]
        self.nodes.append(
            helper.make_node(kind, [self.value(x).name for x in inputs], names, **named)
        )
        return [Value(self, name) for name in names]

    def name(self, value: Value, name: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value.name], [name]))

    def include(self, graph: onnx.GraphProto, *inputs: Any) -> Callable[[str], Value]:
        """Run another graph here. Gives a function that finds its tensors by their own names."""
        prefix = f"{next(self._names)}/"
        renamed = compose.add_prefix_graph(graph, prefix)
        for given, place in zip(inputs, renamed.input, strict=True):
            self.name(self.value(given), place.name)
        self.nodes += renamed.node
        self.constants += renamed.initializer
        return lambda name: Value(self, prefix + name)

    def loop(self, times: Value, step: Callable[..., Sequence[Value]], *state: Any) -> list[Value]:
        """`step` takes the turn's number and the state, and gives the new state and anything else.

        The result is the last state, and the rest of each turn stacked.
        """
        outer, self.nodes = self.nodes, []
        turn, going, *carried = (Value(self, next(self._names)) for _ in range(2 + len(state)))
        given = [value.op("Identity") for value in (going, *step(turn, *carried))]
        inputs = [
            helper.make_tensor_value_info(turn.name, onnx.TensorProto.INT64, []),
            helper.make_tensor_value_info(going.name, onnx.TensorProto.BOOL, []),
            *(helper.make_empty_tensor_value_info(value.name) for value in carried),
        ]
        outputs = [helper.make_empty_tensor_value_info(value.name) for value in given]
        body, self.nodes = helper.make_graph(self.nodes, turn.name, inputs, outputs), outer
        return self.node("Loop", [times, True, *state], len(given) - 1, body=body)

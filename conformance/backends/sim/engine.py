"""Runs a graph on NumPy arrays."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from conformance.backends.base import Difference, Engine, Refused
from conformance.backends.sim.graph import QUANTIZING, Graph, Node, Tensor
from conformance.backends.sim.layers import MODELS, NotModelled
from conformance.backends.sim.versions import Amendment, differences
from conformance.cases.case import InputSpec, Shape
from conformance.judging.halves import as_fp16_weights
from reference.dtypes import Array, Tensors


class SimulatedEngine(Engine):
    def __init__(
        self,
        graph: Graph,
        profile: Mapping[str, InputSpec],
        *,
        fp16_inside: bool,
        in_fp32: Collection[str] = (),
    ) -> None:
        """With `fp16_inside` every fp32 tensor is held in fp16, as the FP16 flag permits."""
        self.graph = graph
        self.profile = profile
        self.fp16_inside = fp16_inside
        self.steps = _in_order(graph)
        # The builder reads scales, and the weights that it quantises, as they were given.
        read = (each for node in self.steps if node.kind in QUANTIZING for each in node.inputs)
        self._unrounded = {each for each in read if each and each.is_constant}
        pinned = set(in_fp32)
        self._unrounded |= {each for node in self.steps for each in node.outputs if each.name in pinned}
        self._settings = {
            node: node.settings
            if self._unrounded.intersection(node.outputs)
            else {name: self._as_built(each) for name, each in node.settings.items()}
            for node in self.steps
        }

    def run(self, inputs: Tensors) -> Tensors:
        self._values = self._evaluated(inputs)
        return self._outputs(self._values)

    def elsewhere(self, inputs: Tensors) -> Iterator[tuple[Difference, Tensors]]:
        for difference, amendments in differences(self.steps, self._values):
            yield difference, self._outputs(self._evaluated(inputs, amendments))

    def _evaluated(self, inputs: Tensors, amendments: Mapping[Node, Amendment] = {}) -> dict[Tensor, Array]:
        values: dict[Tensor, Array] = {}
        with np.errstate(all="ignore"):
            for tensor in self.graph.inputs:
                array = inputs[tensor.name]
                self._require_in_profile(tensor, array)
                values[tensor] = array.astype(self._held_as(tensor), copy=False)
            for node in self.steps:
                self._evaluate(node, values)
                if amendment := amendments.get(node):
                    result = values[node.outputs[0]]
                    amended = amendment(node, [values[each] for each in node.inputs if each], result)
                    values[node.outputs[0]] = np.asarray(amended, result.dtype)
        return values

    def _outputs(self, values: dict[Tensor, Array]) -> Tensors:
        with np.errstate(all="ignore"):
            return {each.name: values[each].astype(each.dtype, order="C") for each in self.graph.outputs}

    def _held_as(self, tensor: Tensor) -> np.dtype[Any]:
        is_kept = tensor.feeds_shape or tensor in self._unrounded
        is_narrowed = self.fp16_inside and tensor.dtype == np.float32 and not is_kept
        return np.dtype(np.float16) if is_narrowed else tensor.dtype

    def _as_built(self, setting: Any) -> Any:
        return as_fp16_weights(setting) if self.fp16_inside and isinstance(setting, np.ndarray) else setting

    def _require_in_profile(self, tensor: Tensor, array: Array) -> None:
        if array.dtype != tensor.dtype:
            raise TypeError(f"the engine takes {tensor.name} as {tensor.dtype}, not {array.dtype}")
        spec = self.profile[tensor.name]
        if not (_fits(array.shape, tensor.dims) and spec.shapes.holds(array.shape)):
            raise Refused(
                "TensorRT", f"the shape {list(array.shape)} of {tensor.name} is outside the profile"
            )
        if tensor.feeds_shape and spec.values and not spec.values.holds(tuple(array.ravel().tolist())):
            raise Refused("TensorRT", f"the values {array.tolist()} of {tensor.name} are outside the profile")

    def _evaluate(self, node: Node, values: dict[Tensor, Array]) -> None:
        arguments = [None if each is None else values[each] for each in node.inputs]
        returned = MODELS[node.kind].evaluate(*arguments, **self._settings[node])
        results = returned if isinstance(returned, tuple) else (returned,)
        for tensor, result in zip(node.outputs, results, strict=True):
            array = values[tensor] = np.asarray(result).astype(self._held_as(tensor), copy=False)
            if not _fits(array.shape, tensor.dims):
                raise NotModelled(f"how {node.name} gives {list(tensor.dims)}: it gets {list(array.shape)}")


def _in_order(graph: Graph) -> list[Node]:
    """The nodes that matter, each after its inputs. Assertions lead, as TensorRT checks shapes first."""
    producers = {tensor: node for node in graph.nodes for tensor in node.outputs}
    ordered: dict[Node, None] = {}

    assertions = [node for node in graph.nodes if not node.outputs]
    stack = [*assertions, *(producers[tensor] for tensor in graph.outputs)][::-1]
    while stack:  # A whole model is deeper than Python may recurse.
        needed = (producers[each] for each in stack[-1].inputs if each in producers)
        if waiting := next((node for node in needed if node not in ordered), None):
            stack.append(waiting)
        else:
            ordered[stack.pop()] = None
    return list(ordered)


def _fits(shape: Shape, dims: Shape) -> bool:
    return shape == dims or (
        len(shape) == len(dims) and all(dim in (-1, size) for size, dim in zip(shape, dims, strict=True))
    )

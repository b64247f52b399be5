"""Where versions of TensorRT differ, or may. The layers' models follow 8.6, and these the others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conformance.backends.base import Difference
from conformance.backends.sim.graph import Node, Tensor
from reference.dtypes import Array, is_float

Amendment = Callable[[Node, Sequence[Array], Array], Any]
"""A node's first output elsewhere, given its inputs and what TensorRT 8.6 makes of them."""


def _setting(node: Node) -> tuple[str, str]:
    return node.kind, node.settings.get("op") or node.settings.get("type", "")


def _picks(node: Node) -> bool:
    return _setting(node) in (("ELEMENTWISE", "MAX"), ("ELEMENTWISE", "MIN"))


def _clamps(node: Node) -> bool:
    return _setting(node) in (("ACTIVATION", "RELU"), ("ACTIVATION", "CLIP"))


def _as_rtx(node: Node, inputs: Sequence[Array], result: Array) -> Any:
    if _picks(node) or _setting(node) == ("ACTIVATION", "RELU"):
        return np.where(np.isnan(inputs[0]) | np.isnan(inputs[-1]), inputs[0], result)
    return result


def _nan_wins(node: Node, inputs: Sequence[Array], result: Array) -> Any:
    if _picks(node) or _clamps(node):
        return np.where(np.isnan(inputs[0]) | np.isnan(inputs[-1]), np.nan, result)
    if _setting(node) in (("REDUCE", "MAX"), ("REDUCE", "MIN")):
        axes = tuple(axis for axis in range(inputs[0].ndim) if node.settings["axes"] >> axis & 1)
        return np.where(np.isnan(inputs[0]).any(axes).reshape(result.shape), np.nan, result)
    return result


def _nan_loses(node: Node, inputs: Sequence[Array], result: Array) -> Any:
    return np.where(np.isnan(result), inputs[0], result) if _picks(node) else result


def _folded(node: Node, inputs: Sequence[Array], result: Array) -> Any:
    is_twice = len(node.inputs) == 2 and node.inputs[0] is node.inputs[1]
    if is_twice and _setting(node) in (("ELEMENTWISE", "SUB"), ("ELEMENTWISE", "DIV")):
        return np.full_like(result, node.settings["op"] == "DIV")
    if _setting(node) == ("ELEMENTWISE", "PROD"):
        constants = [
            x for x, tensor in zip(inputs, node.inputs, strict=True) if tensor and tensor.is_constant
        ]
        if any(not each.any() for each in constants):
            return np.nan_to_num(result)
    return result


def _sigmoid_from_tanh(node: Node, inputs: Sequence[Array], result: Array) -> Any:
    return (1 + np.tanh(inputs[0].astype(np.float64) / 2).astype(np.float32)) / 2


def _is_open_to_nan(node: Node) -> bool:
    is_open = _clamps(node) or _setting(node)[1] in ("MAX", "MIN", "SUB", "DIV", "PROD")
    return is_open and node.kind != "TOPK" and is_float(node.outputs[0].dtype)


_OF_NAN: Mapping[Difference, Amendment] = {
    Difference("RELU keeps NaN, and MAX and MIN give their first operand, as on TensorRT-RTX", True): _as_rtx,
    Difference("NaN wins in MAX, MIN and CLIP", False): _nan_wins,
    Difference("NaN loses in MAX and MIN", False): _nan_loses,
    Difference("x - x and 0 * x fold to 0, and x / x to 1", False): _folded,
}
_OF_SIGMOID = Difference("SIGMOID loses small results, as on TensorRT 8.5", True)


def differences(
    nodes: Sequence[Node], values: Mapping[Tensor, Array]
) -> Iterator[tuple[Difference, dict[Node, Amendment]]]:
    """Those that may bear on a run which gave these values, each with the nodes that it amends."""
    if sigmoids := [each for each in nodes if _setting(each) == ("ACTIVATION", "SIGMOID")]:
        yield _OF_SIGMOID, dict.fromkeys(sigmoids, _sigmoid_from_tanh)
    # The versions agree until a NaN meets one of these nodes, or comes out of it.
    open_to_nan = list(filter(_is_open_to_nan, nodes))
    tensors = {each for node in open_to_nan for each in (*node.inputs, node.outputs[0]) if each}
    with np.errstate(invalid="ignore"):
        has_nan = any(np.isnan(values[each]).any() for each in tensors)
    for difference, amendment in _OF_NAN.items() if has_nan else ():
        yield difference, dict.fromkeys(open_to_nan, amendment)

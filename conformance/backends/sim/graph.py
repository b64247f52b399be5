"""Reads an INetworkDefinition into plain data, and refuses what the simulator does not model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from conformance.backends.sim.layers import MODELS, Model, NotModelled
from reference.dtypes import DTYPES

_DTYPES = {
    "FLOAT": DTYPES["float32"],
    "HALF": DTYPES["float16"],
    "BF16": DTYPES["bfloat16"],
    "INT32": DTYPES["int32"],
    "INT64": DTYPES["int64"],
    "BOOL": DTYPES["bool"],
}
_QUANTIZED = {"INT8": DTYPES["int8"], "FP8": np.dtype(ml_dtypes.float8_e4m3fn)}
QUANTIZING = ("QUANTIZE", "DEQUANTIZE")


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: np.dtype[Any]
    dims: tuple[int, ...]
    """As TensorRT infers them, with -1 where only a run can tell."""
    feeds_shape: bool
    is_constant: bool
    is_fixed: bool
    """Whether it follows from constants alone."""


@dataclass(frozen=True, eq=False)
class Node:
    kind: str
    """The name of its LayerType, without underscores."""
    name: str
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    settings: dict[str, Any]
    """The keyword arguments of its model: enums by name, Dims as tuples and weights as arrays."""


@dataclass(frozen=True)
class Graph:
    inputs: list[Tensor]
    outputs: list[Tensor]
    nodes: list[Node]


def read(trt: Any, network: Any) -> Graph:
    known: dict[Any, Tensor] = {}  # The bindings give one object per ITensor, for as long as it is held.

    layers = [network.get_layer(index) for index in range(network.num_layers)]
    constants = {each.get_output(0) for each in layers if trt.ILayer.type.fget(each).name == "CONSTANT"}
    fixed = set(constants)
    for layer in layers:
        if layer.num_inputs and fixed.issuperset(map(layer.get_input, range(layer.num_inputs))):
            fixed.update(map(layer.get_output, range(layer.num_outputs)))

    def tensor_of(tensor: Any) -> Tensor:
        if tensor not in known:
            known[tensor] = _tensor(trt, tensor, tensor in constants, tensor in fixed)
        return known[tensor]

    nodes = [_node(trt, layer, tensor_of) for layer in layers]
    return Graph(
        [tensor_of(network.get_input(index)) for index in range(network.num_inputs)],
        [tensor_of(network.get_output(index)) for index in range(network.num_outputs)],
        nodes,
    )


def _tensor(trt: Any, tensor: Any, is_constant: bool, is_fixed: bool) -> Tensor:
    is_bound = tensor.is_network_input or tensor.is_network_output
    dtypes = _DTYPES if is_bound else _DTYPES | _QUANTIZED
    if tensor.dtype.name not in dtypes:
        raise NotModelled(f"the data type {tensor.dtype.name} of {tensor.name}")
    if is_bound and not tensor.allowed_formats >> int(trt.TensorFormat.LINEAR) & 1:
        raise NotModelled(f"allowed_formats without LINEAR, as on {tensor.name}")
    return Tensor(
        tensor.name,
        dtypes[tensor.dtype.name],
        tuple(tensor.shape),
        tensor.is_shape_tensor,
        is_constant,
        is_fixed,
    )


def _node(trt: Any, layer: Any, tensor_of: Callable[[Any], Tensor]) -> Node:
    kind = trt.ILayer.type.fget(layer).name.replace("_", "")  # IActivationLayer has a `type` of its own.
    if kind not in MODELS:
        raise NotModelled(f"{kind} layers, such as {layer.name}")
    model = MODELS[kind]
    layer.__class__ = getattr(trt, model.interface)
    _refuse_unknown_fields(trt, layer, model)
    given = [layer.get_input(index) for index in range(layer.num_inputs)]
    if len(given) > model.input_count:
        raise NotModelled(f"input {len(given) - 1} of {layer.name}")
    inputs = tuple(None if each is None else tensor_of(each) for each in given)
    outputs = tuple(tensor_of(layer.get_output(index)) for index in range(layer.num_outputs))
    others = outputs if kind == "CAST" else (*inputs, *outputs)  # A Cast reads the levels as plain numbers.
    is_quantized = any(each and each.dtype in _QUANTIZED.values() for each in others)
    if is_quantized and kind not in (*QUANTIZING, "CONSTANT"):
        raise NotModelled(f"INT8 or FP8 tensors in {kind} layers, such as {layer.name}")
    settings: dict[str, Any] = {}
    for field in model.fields:
        if field == "output_dtype":
            settings[field] = outputs[0].dtype
        elif field == "input_dims":
            settings[field] = tensor_of(given[0]).dims
        elif field == "input_is_fixed":
            settings[field] = tensor_of(given[0]).is_fixed
        elif hasattr(type(layer), field):
            settings[field] = _plain(trt, getattr(layer, field), f"{field} of {layer.name}")
    for field, choices in model.choices.items():
        if settings[field] not in choices:
            raise NotModelled(f"{field} = {settings[field]} of {layer.name}")
    return Node(kind, layer.name, inputs, outputs, settings)


def _refuse_unknown_fields(trt: Any, layer: Any, model: Model) -> None:
    """A later TensorRT may add a field that changes what the layer computes."""
    fields = {name for name, member in vars(type(layer)).items() if isinstance(member, property)}
    if unknown := sorted(fields - {*model.fields, *model.implied}):
        raise NotModelled(f"the field {unknown[0]} of {layer.name}")
    if getattr(layer, "num_ranks", 1) != 1:
        raise NotModelled(f"num_ranks = {layer.num_ranks} of {layer.name}")


def _plain(trt: Any, value: Any, what: str) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, trt.Dims | trt.Permutation):
        length = value.__len__()  # It is -1 for Dims that are not set.
        return tuple(value[index] for index in range(length)) if length >= 0 else None
    if isinstance(value, trt.Weights):
        if not value.size:
            return np.empty(0, np.float32)
        raise NotModelled(f"{value.dtype.name} {what}, which Python cannot read back: use fp32 and a Cast")
    if hasattr(value, "__members__"):
        return value.name
    raise NotModelled(f"the {type(value).__name__} in {what}")

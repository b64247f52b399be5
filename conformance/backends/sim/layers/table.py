"""The table of modelled layers, and what their models share."""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from conformance.backends.base import CannotTell, Refused
from reference.dtypes import Array, is_float

Dims = tuple[int, ...]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class NotModelled(CannotTell):
    """Not a rejection: the simulator cannot tell what TensorRT would do, so the case is an `error`."""

    def __str__(self) -> str:
        return f"the simulator does not model {self.args[0]}. Run this on --backend tensorrt"


@dataclass(frozen=True)
class Model:
    interface: str
    evaluate: Callable[..., Array | tuple[Array, ...]]
    input_count: int
    fields: tuple[str, ...]
    choices: Mapping[str, Collection[Any]]
    implied: tuple[str, ...]


MODELS: dict[str, Model] = {}
"""By the name of the LayerType."""


def models(
    name: str, *, implied: tuple[str, ...] = (), **choices: Collection[Any]
) -> Callable[[_Function], _Function]:
    """Register the model of I<name>Layer.

    Its positional parameters are the layer's inputs, and its keyword parameters are the layer's fields. It
    may also ask for `output_dtype`, for `input_dims`, the first input's build-time shape, and for
    `input_is_fixed`, whether that input follows from constants alone. The engine rounds
    its results to the outputs' dtypes. `choices` lists the modelled values of a field, and `implied` the
    fields that only set an output's dtype. A layer with any other input, field or value is refused.
    """

    def register(function: _Function) -> _Function:
        parameters = inspect.getfullargspec(function)
        input_count = sys.maxsize if parameters.varargs else len(parameters.args)
        fields = tuple(parameters.kwonlyargs)
        MODELS[name.upper()] = Model(f"I{name}Layer", function, input_count, fields, choices, implied)
        return function

    return register


def require(condition: object, message: str) -> None:
    """One of the checks that TensorRT makes once it knows the shapes."""
    if not condition:
        raise Refused("TensorRT", f"TensorRT would refuse these shapes: {message}")


def dims(tensor: Array | None, static: Dims | None) -> Dims:
    """A setting that an input overrides."""
    return tuple(tensor.tolist()) if tensor is not None else static or ()


def widened(x: Array) -> Array:
    """Kernels compute 16-bit floats in fp32."""
    return x.astype(np.float32, copy=False) if is_float(x.dtype) else x


def flushed(x: Array) -> Array:
    """To most kernels an fp32 subnormal is a zero of its sign."""
    return x * (abs(x) >= np.finfo(np.float32).tiny) if x.dtype == np.float32 else x


def masked_axes(mask: int) -> Dims:
    return tuple(axis for axis in range(mask.bit_length()) if mask >> axis & 1)

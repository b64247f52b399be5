"""The ops that have a reference."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from reference import ops
from reference.accuracy import Rule, exact
from reference.dtypes import Array, Tensors
from reference.errors import InvalidInput

Function = Callable[..., Array | tuple[Array, ...]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Op:
    name: str
    function: Function
    """Takes the tensors by position, in the order of `inputs`, and the attributes by keyword."""
    dtypes: tuple[str, ...]
    """The dtypes of the first input for which Paddle has a kernel on some device."""
    inputs: tuple[str, ...] = ("X",)
    outputs: tuple[str, ...] = ("Out",)
    shape_inputs: tuple[str, ...] = ()
    """Integer inputs whose values decide an output's shape."""
    index_outputs: tuple[str, ...] = ()
    """int64 outputs that may come as int32 from an engine that has no int64."""
    training_outputs: tuple[str, ...] = ()
    """Outputs that Paddle declares and leaves without data at inference."""
    rule: Rule = field(default=exact)
    moves_data: Callable[[Mapping[str, Any]], bool] = field(default=lambda attrs: False)
    """Whether, with these attributes, the op is a copy, so that its speed compares with one."""

    @functools.cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())

    @functools.cached_property
    def attributes(self) -> dict[str, inspect.Parameter]:
        return {each.name: each for each in self._parameters if each.kind is each.KEYWORD_ONLY}

    @functools.cached_property
    def required_inputs(self) -> list[str]:
        pairs = zip(self.inputs, self._parameters, strict=False)
        return [slot for slot, parameter in pairs if parameter.default is parameter.empty]

    def with_defaults(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each.default for name, each in self.attributes.items()} | dict(attrs)

    def __call__(self, inputs: Tensors, attrs: Mapping[str, Any]) -> Tensors:
        dtype = inputs[self.inputs[0]].dtype.name
        if dtype not in self.dtypes:
            raise InvalidInput(f"{self.name} has no {dtype} kernel")
        for slot in self.shape_inputs:
            if slot in inputs and inputs[slot].dtype not in (np.int32, np.int64):
                raise InvalidInput(f"{slot} must be int32 or int64, not {inputs[slot].dtype}")
        with np.errstate(all="ignore"):
            returned = self.function(*(inputs.get(slot) for slot in self.inputs), **attrs)
        arrays = returned if isinstance(returned, tuple) else (returned,)
        return {slot: np.asarray(array) for slot, array in zip(self.outputs, arrays, strict=True)}


_OPS: dict[str, Op] = {}


def operator(**signature: Any) -> Callable[[F], F]:
    """Add a function to the catalogue under its own name. The keywords are the fields of `Op`."""

    def register(function: F) -> F:
        _OPS[function.__name__] = Op(function.__name__, function, **signature)
        return function

    return register


@functools.cache
def catalogue() -> dict[str, Op]:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")
    return _OPS

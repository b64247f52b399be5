"""The ops that have a reference."""

import copy
import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from reference import ops
from reference.accuracy import Rule, exact
from reference.dtypes import FOREIGN_DTYPE_CODES, Array, Tensors, dtype_named
from reference.errors import InvalidInput, Unsupported
from reference.slots import flat, grouped, slot_of

Function = Callable[..., Array | list[Array] | tuple[Array, ...]]
Shapes = Mapping[str, Sequence[int]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Op:
    name: str
    function: Function
    """Takes the tensors by position, in the order of `inputs`, and the attributes by keyword."""
    dtypes: tuple[str, ...]
    """Those of a case, as `dtype_of` finds it, for which Paddle has a kernel on some device."""
    inputs: tuple[str, ...] = ("X",)
    outputs: tuple[str, ...] = ("Out",)
    list_inputs: tuple[str, ...] = ()
    """Inputs that hold a list of tensors."""
    output_count: Callable[[Mapping[str, Any], Shapes], int] | None = None
    """Where the one output is a list: its length, from the attributes and the inputs' shapes by name."""
    weight_inputs: tuple[str, ...] = ()
    """Inputs that a model holds as parameters. They are built into the engine."""
    shape_inputs: tuple[str, ...] = ()
    """Inputs whose values decide an output's shape. Each holds integers, or is named after a double."""
    index_outputs: tuple[str, ...] = ()
    """int64 outputs that may come as int32 from an engine that has no int64."""
    open_ended: tuple[str, ...] = ()
    """Outputs whose number of rows differs between right answers, so that the rule has to judge it."""
    training_outputs: tuple[str, ...] = ()
    """Outputs that Paddle declares and leaves without data at inference."""
    in_place: Mapping[str, str] = field(default_factory=dict)
    """Training outputs that must be the same variable as an input, and that input."""
    doubles: tuple[str, ...] = ()
    """Attributes that Paddle 3 saves as doubles. It saves other floats as float32, as Paddle 2 did all."""
    rule: Rule = field(default=exact)
    moves_data: Callable[[Mapping[str, Any]], bool] = field(default=lambda attrs: False)
    """Whether, with these attributes, the op is a copy, so that its speed compares with one."""

    @functools.cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function, eval_str=True).parameters.values())

    @functools.cached_property
    def attributes(self) -> dict[str, inspect.Parameter]:
        return {each.name: each for each in self._parameters if each.kind is each.KEYWORD_ONLY}

    @functools.cached_property
    def required_inputs(self) -> list[str]:
        pairs = zip(self.inputs, self._parameters, strict=False)
        return [slot for slot, parameter in pairs if parameter.default is parameter.empty]

    @functools.cached_property
    def with_fp16(self) -> "Op":
        """An engine may use fp16 inside though Paddle has no such kernel."""
        return replace(self, dtypes=(*self.dtypes, "float16"))

    def can_stand_for(self, other: "Op") -> bool:
        """Whether it takes that op's cases."""
        has_slots = (self.inputs, self.outputs) == (other.inputs, other.outputs)
        return has_slots and self.attributes.keys() >= other.attributes.keys()

    def with_defaults(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each.default for name, each in self.attributes.items()} | dict(attrs)

    def as_legacy(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """The attributes as a legacy program holds them."""
        with np.errstate(over="ignore"):
            rounded = {name: np.float32(attrs[name]).tolist() for name in self.doubles if name in attrs}
        return {**attrs, **rounded} | ({"fp32_scale": True} if "fp32_scale" in self.attributes else {})

    def output_names(self, attrs: Mapping[str, Any], shapes: Shapes) -> tuple[str, ...]:
        if not self.output_count:
            return self.outputs
        return tuple(flat({self.outputs[0]: [None] * self.output_count(self.with_defaults(attrs), shapes)}))

    def dtype_of(self, dtypes: Mapping[str, str], attrs: Mapping[str, Any]) -> str:
        """A case's dtype, given its inputs' by name. An op that needs no input may have it as `dtype`."""
        if self.required_inputs:
            return next((each for name, each in dtypes.items() if slot_of(name) == self.inputs[0]), "")
        code = self.with_defaults(attrs).get("dtype")
        return self.dtypes[0] if code is None else dtype_named(code)

    def __call__(self, inputs: Tensors, attrs: Mapping[str, Any]) -> Tensors:
        dtype = self.dtype_of({name: array.dtype.name for name, array in inputs.items()}, attrs)
        if dtype in FOREIGN_DTYPE_CODES.values():
            raise Unsupported(f"the harness has no {dtype} tensors")
        if dtype not in self.dtypes:
            raise InvalidInput(f"{self.name} has no {dtype} kernel")
        for name, array in inputs.items():
            is_integral = slot_of(name) in self.shape_inputs and name.lower() not in self.doubles
            if is_integral and array.dtype not in (np.int32, np.int64):
                raise InvalidInput(f"{name} must be int32 or int64, not {array.dtype}")
        with np.errstate(all="ignore"):
            returned = self.function(*map(grouped(inputs).get, self.inputs), **copy.deepcopy(attrs))
        arrays = returned if isinstance(returned, tuple) else (returned,)
        by_name = flat(dict(zip(self.outputs, arrays, strict=True)))
        return {name: np.asarray(array) for name, array in by_name.items()}


_collectors: list[dict[str, Op]] = [{}]


def operator(name: str = "", **signature: Any) -> Callable[[F], F]:
    """Add a function to the catalogue, by default under its own name. The keywords are the fields of `Op`."""
    if not isinstance(name, str):
        raise TypeError('@operator takes keywords, as in @operator(dtypes=("float32",))')

    def register(function: F) -> F:
        op = Op(name or function.__name__, function, **signature)
        for each in op.attributes.values():
            if each.annotation is each.empty or each.default is each.empty:
                raise TypeError(f"the attribute {each.name} of {op.name} needs a type and a default")
        first = _collectors[-1].setdefault(op.name, op)
        if first is not op and not _is_imported_twice(first.function, function):
            raise ValueError(f"{op.name} already has a reference, in {_place(first.function)}")
        return function

    return register


@contextmanager
def collecting() -> Iterator[dict[str, Op]]:
    """Keep the references that are registered inside the block apart from the catalogue."""
    catalogue()
    _collectors.append({})
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def _place(function: Function) -> str:
    code = inspect.unwrap(function).__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"


def _is_imported_twice(a: Function, b: Function) -> bool:
    """A user's module is, when a sibling imports it under another name."""
    return a.__module__ != b.__module__ and _place(a) == _place(b)


@functools.cache
def catalogue() -> dict[str, Op]:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")
    return _collectors[0]

"""The ops that make a tensor from attributes or shapes alone. They are plumbing, and give no result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.cases.case import Shape
from conformance.models.graph import Node, Operands, Value
from conformance.models.meaning import attribute_of, numbers
from reference.dtypes import DTYPES, Array
from reference.errors import Unsupported

MAX_KNOWN = 1 << 16
"""The elements of a larger constant are drawn, as a parameter's are."""

_Made = tuple[Shape, Callable[[], Any]]
"""A shape, and what gives its elements: all of them, or one for all."""


def _setting(name: str, node: Node, operands: Operands) -> Any:
    slot = next((slot for slot in operands if attribute_of(node.op, slot) == name), None)
    return numbers(slot, operands[slot]) if slot else node.attrs[name]


def _shape_of(value: Value) -> Shape:
    if value.shape is None:
        raise Unsupported("the shape of its input cannot be found")
    return value.shape


def _fill(node: Node, operands: Operands) -> _Made:
    shape = _shape_of(operands["X"][0]) if "X" in operands else tuple(_setting("shape", node, operands))
    # Older files spell the value out, since their `value` is a float32.
    text = "" if "ValueTensor" in operands else node.attrs.get("str_value")
    value = _setting("value", node, operands) if not text else int(text) if text.isdigit() else float(text)
    return shape, lambda: value


def _listed(node: Node, operands: Operands) -> _Made:
    values: list[Any] = next(
        (each for name, each in node.attrs.items() if name.endswith("values") and each), []
    )
    return tuple(node.attrs.get("shape", [len(values)])), lambda: values


def _shape(node: Node, operands: Operands) -> _Made:
    shape = _shape_of(operands["Input"][0])
    return (len(shape),), lambda: shape


def _range(node: Node, operands: Operands) -> _Made:
    (start,), (end,), (step,) = (numbers(slot, operands[slot]) for slot in ("Start", "End", "Step"))
    count = max(0, math.ceil((end - start) / step))
    return (count,), lambda: start + step * np.arange(count)


MAKERS: dict[str, Callable[[Node, Operands], _Made]] = {
    "fill_constant": _fill,
    "fill_any_like": _fill,
    "assign_value": _listed,
    "shape": _shape,
    "range": _range,
}


def made_by(node: Node, operands: Operands, dtype: str) -> tuple[Shape, Array | None]:
    shape, elements = MAKERS[node.op](node, operands)
    if not all(isinstance(size, int) and size >= 0 for size in shape):
        raise ValueError(f"its shape is {list(shape)}")
    if math.prod(shape) > MAX_KNOWN or dtype not in DTYPES:
        return shape, None
    with np.errstate(all="ignore"):
        flat = np.asarray(elements()).astype(DTYPES[dtype]).ravel()
    return shape, np.broadcast_to(flat, math.prod(shape)).copy()

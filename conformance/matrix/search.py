import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine, in_each_float
from reference.dtypes import Tensors, is_float

ODD: list[Span] = [(1, 3, 6), (15, 17, 40), (1, 5, 7)]
LOGITS = [8, 1000]


def _setup(label: str, shape: Sequence[Span], **attrs: Any) -> Setup:
    return Setup(label, {"X": shape}, attrs)


def _arg_best(op: str) -> Iterator[Case]:
    setups = [
        _setup("odd", ODD, axis=1),
        _setup("odd", ODD, axis=-2, keepdims=True, dtype=2),
        _setup("ones", [19, 1, 3], axis=0, keepdims=True),
        _setup("ones", [5, 1, 3], axis=1, dtype=-1),
        _setup("empty", [NO_ROWS, 17], axis=1),
        _setup(MODEL, LOGITS, axis=-1),
    ]
    yield from in_each_float(op, "axis", setups)
    flattened = _setup("odd", [(2, 3, 6), 9], axis=0, flatten=True, keepdims=op == "arg_max")
    yield from engine(op, "flatten", flattened, shape_mode="dynamic")
    yield from engine(op, "axis", _setup("scalar", [], axis=0))
    yield from engine(op, "axis", setups[0], "int32", "dynamic")
    yield invalid(op, _setup("axis_above", ODD, axis=3))
    yield invalid(op, _setup("float_dtype", ODD, axis=1, dtype=5))
    yield invalid(op, _setup("shrunk", [2, (0, 3, 5)], axis=1), shape_mode="dynamic", point="min")


def _argsort() -> Iterator[Case]:
    op = "argsort"
    fixed: list[Span] = [(1, 3, 6), 17, 5]
    setups = [
        _setup("odd", fixed, axis=1, stable=True),
        _setup("odd", fixed, axis=-2, descending=True, stable=True),
        _setup("odd", fixed, descending=True),
        _setup("ones", [19, 1, 3], axis=0, descending=True),
        _setup("ones", [5, 3, 1]),
        _setup("empty", [NO_ROWS, 7]),
        _setup(MODEL, LOGITS),
    ]
    yield from in_each_float(op, "axis", setups)
    yield from engine(op, "length_varies", _setup("odd", ODD[:2]), shape_mode="dynamic")
    yield from engine(op, "axis", _setup("scalar", []))
    yield from engine(op, "axis", _setup("empty_axis", [3, 0]))
    yield from engine(op, "axis", setups[0], "int32")
    yield from engine(op, "axis", setups[1], "int32", "dynamic")
    yield from engine(op, "axis", setups[1], "int32", "implicit")
    yield single(op, "above_max", _setup("long", [2, 3841]))
    yield invalid(op, _setup("axis_above", ODD, axis=3))
    yield invalid(op, _setup("booleans", ODD), "bool")


def cases() -> Iterator[Case]:
    yield from _arg_best("arg_max")
    yield from _arg_best("arg_min")
    yield from _argsort()


def _accident(sign: int, inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x, axis = np.atleast_1d(inputs["X"]), attrs["axis"]
    if axis is None or not -x.ndim <= axis < x.ndim:
        return None
    axis = None if attrs["flatten"] else axis
    if not np.size(x, axis):
        return "an empty axis gives garbage"
    is_wide = is_float(x.dtype) and x.itemsize > 2
    if is_wide and np.size(x, axis) > 1 and (np.fmax.reduce(sign * x, axis) == np.finfo(x.dtype).min).any():
        return "the worst finite value does not beat the losing infinity"
    return None


PADDLE_ACCIDENTS = {"arg_max": functools.partial(_accident, 1), "arg_min": functools.partial(_accident, -1)}

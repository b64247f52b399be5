"""The reductions and cumsum. Their data is kept from overflowing, which would make the order matter."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from conformance.cases import Case
from conformance.data import Draw, Maker, Shapes, of_kind
from conformance.matrix.terms.cover import MODEL, Drawn, Setup, Span, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine, in_each_float
from reference.dtypes import Array, Tensors, is_float

ODD: list[Span] = [(1, 3, 6), (2, 5, 8), (3, 7, 13)]
ROWS: list[Span] = [(1, 9, 12), (3, 7, 13)]
INT32, FLOAT32 = 2, 5


def terms(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """The largest values shrink, so that 256 of them fit fp16, and 65536 fit the wider floats."""
    values = of_kind(draw, kind)
    if not is_float(draw.dtype):
        return values
    headroom = 2.0 ** (8 if draw.dtype == np.float16 else 16)
    with np.errstate(invalid="ignore"):
        wide = values.astype(np.float64)
        return np.where(abs(wide) > float(ml_dtypes.finfo(draw.dtype).max) / headroom, wide / headroom, wide)


def _factors(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """Normal values keep their sign and digits, and move to within a factor of 1.42 of 1."""
    if not is_float(draw.dtype) or kind == "subnormal":
        return of_kind(draw, kind)
    if kind == "extremes":  # One of each, among factors that change only the sign.
        limits, places = ml_dtypes.finfo(draw.dtype), draw.shuffled()
        return np.select([places == 0, places == 1], [limits.max, limits.tiny], draw.among([1, -1]))
    with np.errstate(invalid="ignore"):
        fractions, _ = np.frexp(of_kind(draw, kind).astype(np.float64))
        return np.where(abs(fractions) < 0.707, 2 * fractions, fractions)


MAKERS: Mapping[str, Maker | None] = {
    "reduce_sum": terms,
    "reduce_mean": terms,
    "reduce_prod": _factors,
    "reduce_max": None,
    "reduce_min": None,
}


def _setup(label: str, shape: Sequence[Span], make: Maker | None = terms, **attrs: Any) -> Setup:
    return Setup(label, {"X": Drawn(shape, make=make)}, attrs)


def _reduction(op: str, make: Maker | None) -> Iterator[Case]:
    is_extreme = make is None
    no_terms = _setup("empty", [3, NO_ROWS], make, dim=[1])
    setups = [
        _setup("odd", ODD, make, dim=[1]),
        _setup("odd", ROWS, make, dim=[-1], keep_dim=True),
        _setup("odd", ROWS, make, dim=[1]),
        _setup("odd", ODD, make, dim=[2, -2], keep_dim=True),
        _setup("ones", [3, 1, 5], make, dim=[-1, 0], keep_dim=True),
        _setup("ones", [1, 14], make, dim=[]),
        _setup("ones", [15, 1], make, dim=[1]),
        _setup("empty", [NO_ROWS, 5], make, dim=[1]),
        *([] if is_extreme else [no_terms]),
        # An extreme needs a pointwise kernel too, which is slow to build at rank 4.
        _setup(MODEL, [192, 49], make, dim=[1])
        if is_extreme
        else _setup(MODEL, [2, 96, 7, 7], make, dim=[2, 3]),
    ]
    yield from in_each_float(op, "dim", setups)
    yield from engine(op, "default", _setup("odd", ODD, make))
    everything = _setup("odd", [(1, 6, 9), (1, 4, 5)], make, dim=[1], reduce_all=True)
    yield from engine(op, "all", everything, shape_mode="dynamic")
    yield from engine(op, "dim", _setup("scalar", [], make, dim=[-1], keep_dim=True))
    yield from engine(op, "dim", setups[0], "int32", "dynamic")
    yield from engine(op, "dim", setups[4], "int64")
    yield invalid(op, _setup("axis_above", ODD, dim=[3], reduce_all=True))
    yield invalid(op, _setup("axis_twice", ODD, dim=[1, -2]))
    if is_extreme:
        yield invalid(op, _setup("empty", [3, 0], dim=[1]))
        yield invalid(op, _setup("shrunk", [3, (0, 2, 4)], dim=[1]), shape_mode="dynamic", point="min")
    if op not in ("reduce_sum", "reduce_mean"):
        yield invalid(op, _setup("booleans", ODD), "bool")


def _sum_alone() -> Iterator[Case]:
    op = "reduce_sum"
    yield from engine(op, "to_int32", _setup("odd", ODD, dim=[1], in_dtype=INT32, out_dtype=INT32), "int32")
    yield from engine(op, "to_int32", _setup("odd", ODD, dim=[1], out_dtype=INT32), "bool")
    yield from engine(op, "to_fp32", _setup("odd", ODD, dim=[1], out_dtype=FLOAT32), "float16")
    yield from engine(op, "dim", _setup("long", [2, 1031], dim=[1]))
    yield single(op, "default", _setup("batch_axis", ODD), shape_mode="implicit")


def _cumsum() -> Iterator[Case]:
    op = "cumsum"
    setups = [
        _setup("odd", ROWS),
        _setup("odd", ROWS, axis=1, exclusive=True, reverse=True),
        _setup("odd", ROWS, axis=-1, exclusive=True),
        _setup("ones", [9, 1, 2], axis=0, reverse=True),
        _setup("ones", [6, 1], axis=1, exclusive=True),
        _setup("ones", [1, 6], axis=1, reverse=True),
        _setup("empty", [NO_ROWS, 5], axis=1),
        _setup("empty", [3, NO_ROWS], axis=1),
        _setup(MODEL, [128, 64], axis=0),
    ]
    yield from in_each_float(op, "axis", setups)
    yield from engine(op, "exclusive", _setup("odd", ODD, axis=-2, exclusive=True))
    yield from engine(op, "flatten", _setup("odd", [(1, 2, 4), 3, 3], flatten=True), shape_mode="dynamic")
    yield from engine(op, "axis", _setup("scalar", []))
    yield from engine(op, "axis", setups[0], "int32", "dynamic")
    yield from engine(op, "axis", setups[3], "int64")
    yield invalid(op, _setup("axis_above", ODD, axis=3))
    yield invalid(op, _setup("axis_of_flattened", ODD, axis=1, flatten=True))
    yield invalid(op, _setup("booleans", ODD), "bool")


def cases() -> Iterator[Case]:
    for op, make in MAKERS.items():
        yield from _reduction(op, make)
    yield from _sum_alone()
    yield from _cumsum()


def _reduction_accident(op: str, inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x = inputs["X"]
    if x.dtype == np.float16:
        return "fp16 is refused on the CPU"
    if x.dtype.name == "bfloat16" and op in ("reduce_mean", "reduce_max", "reduce_min"):
        return "bf16 goes to oneDNN's kernel, which not every CPU can run"
    if op == "reduce_mean" and x.dtype.kind == "i" and abs(x.astype(np.float64)).sum() >= 2**24:
        return "the mean of integers is taken in fp32"
    if op == "reduce_mean" and not is_float(x.dtype) and not x.size:
        return "the mean of no integers is NaN, cast unchecked"
    return None


def _cumsum_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["exclusive"] and inputs["X"].size == 1:
        return "`exclusive` is unread for a single element"
    return None


PADDLE_ACCIDENTS = {
    "cumsum": _cumsum_accident,
    **{op: functools.partial(_reduction_accident, op) for op in MAKERS},
}

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.data import Draw, Shapes, of_kind
from conformance.matrix.terms.accidents import Accident, onednn_only
from conformance.matrix.terms.cover import Drawn, Setup, Span, invalid, single
from conformance.matrix.terms.pointwise import (
    EMPTY,
    FLOAT_LABELS,
    ODD,
    Inputs,
    Plan,
    Variant,
)
from reference.dtypes import Array, Tensors, is_float
from reference.errors import InvalidInput
from reference.ops.elementwise import aligned


def _dividends(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """Floats keep to fp16's range, so that a quotient has at most 30 bits."""
    if is_float(draw.dtype) and kind in ("bits", "extremes"):
        halves = of_kind(Draw(str(draw.raw()[:1]), np.dtype(np.float16), draw.size), kind)
        with np.errstate(invalid="ignore"):
            return halves.astype(np.float32).astype(draw.dtype)
    return of_kind(draw, kind)


def _divisors(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """Integer division is undefined by 0, and of the smallest integer by -1."""
    values = of_kind(draw, kind)
    if is_float(draw.dtype):
        return values
    if kind in ("large", "topmost"):  # A large quotient shows a division in floats.
        return draw.among([3, -7, 1, 2**24 + 1, -2])
    return np.where((values == 0) | ((values == -1) & (kind == "extremes")), -3, values)


def _moduli(draw: Draw, kind: str, shapes: Shapes) -> Array:
    return (_dividends if is_float(draw.dtype) else _divisors)(draw, kind, shapes)


def _integer_powers(draw: Draw, kind: str) -> tuple[Array, Array]:
    """Bases and exponents, no pair of which overflows. Paddle computes in float64, so int64 keeps to 2^53."""
    is_wide = draw.dtype == np.int64
    if kind in ("bits", "topmost", "extremes"):
        return draw.among([-1, 0, 1]), of_kind(draw, kind) >> (11 if is_wide else 0)
    if kind == "large":
        return (2**26 if is_wide else 46340) - draw.shuffled(), draw.among([2, 1, 0, -1])
    if kind == "ascending":
        return draw.among([3, -3, 2, -2]), (33 if is_wide else 19) - draw.shuffled() % 20
    if kind == "descending":
        return draw.among([-2, 2, -1]), (52 if is_wide else 30) - draw.shuffled() % 16
    if kind == "negative":
        return draw.below(9) - 4, of_kind(draw, kind)
    return draw.below(17) - 8, draw.below(14) - 3


def _bases(draw: Draw, kind: str, shapes: Shapes) -> Array:
    if not is_float(draw.dtype):
        return _integer_powers(draw, kind)[0]
    return draw.sprinkled([1, -1, np.nan, -np.inf, np.inf], 7) if kind == "nonfinite" else of_kind(draw, kind)


def _exponents(draw: Draw, kind: str, shapes: Shapes) -> Array:
    if not is_float(draw.dtype):
        return _integer_powers(draw, kind)[1]
    # A negative base has only whole powers.
    return draw.below(19) - 9 if kind == "negative" else of_kind(draw, kind)


def _tiny_gaps(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """`equal` ignores a difference below 1e-15."""
    if is_float(draw.dtype) and kind == "zeros":
        return draw.among([0.0, -0.0, 4e-16, -4e-16, 2e-15, 1e-9, 1])
    return of_kind(draw, kind)


# Two axes have one size, so that a wrong alignment gives wrong values, where TensorRT would refuse others.
_SQUARE: list[Span] = [(0, 5, 9), 5]
_CUBES: list[Span] = [(0, 3, 4), 5, 5]
_Y_SCALAR = Variant("y_scalar", {}, {"X": EMPTY, "Y": []})
_LONG_FORMULAS = tuple(f"elementwise_{name}" for name in ("min", "max", "pow", "floordiv", "mod"))
"""Their kernels take too long to compile for a second engine of rank 3."""


def _variants(op: str) -> list[Variant]:
    """A comparison's shapes must also broadcast from the end, which axis 0 does not allow."""
    return [
        Variant("axis0", {"axis": 0}, {"X": _SQUARE, "Y": _SQUARE[:1]})
        if op in _LONG_FORMULAS
        else Variant("axis1", {"axis": 1}, {"X": _CUBES, "Y": [5]}),
        Variant("x_lower", {}, {"X": [5], "Y": _SQUARE}),
        Variant("x_lower_axis1", {"axis": 1}, {"X": [5], "Y": _CUBES})
        if op in _COMPARISONS
        else Variant("x_lower_axis0", {"axis": 0}, {"X": _SQUARE[:1], "Y": _SQUARE}),
        _Y_SCALAR,
    ]


_MAKERS = {
    "elementwise_div": {"Y": _divisors},
    "elementwise_floordiv": {"Y": _divisors},
    "elementwise_mod": {"X": _dividends, "Y": _moduli},
    "elementwise_pow": {"X": _bases, "Y": _exponents},
    "equal": {"X": _tiny_gaps, "Y": _tiny_gaps},
}
_COMPARISONS = ("equal", "less_than", "greater_than")
_CUBE = [2, 3, 4]
_INVALID = {
    "elementwise_add": Setup("mismatch", {"X": _CUBE, "Y": [3]}),
    "elementwise_sub": Setup("axis_negative", {"X": _CUBE, "Y": [3]}, {"axis": -2}),
    "elementwise_mul": Setup("axis_at_one_rank", {"X": _CUBE, "Y": [1, 3, 4]}, {"axis": 1}),
    "elementwise_div": Setup("axis_too_large", {"X": _CUBE, "Y": [1]}, {"axis": 3}),
    "elementwise_min": Setup("two_dtypes", {"X": _CUBE, "Y": Drawn(_CUBE, "int32")}),
    "elementwise_max": Setup("mismatch_at_axis", {"X": _CUBE, "Y": [4]}, {"axis": 1}),
    "elementwise_pow": Setup("booleans", {"X": Drawn(_CUBE, "bool"), "Y": Drawn(_CUBE, "bool")}),
    "elementwise_floordiv": Setup("mismatch", {"X": [2, 0], "Y": [2]}),
    "elementwise_mod": Setup("mismatch", {"X": [3], "Y": _CUBE}),
    "equal": Setup("mismatch_at_the_end", {"X": _CUBE, "Y": [3]}, {"axis": 1}),
    "less_than": Setup("mismatch", {"X": _CUBE, "Y": [2, 3]}),
    "greater_than": Setup("two_dtypes", {"X": _CUBE, "Y": Drawn(_CUBE, "int32")}),
}


def cases() -> Iterator[Case]:
    plans = {
        op: Plan(op, variants=_variants(op), makers=_MAKERS.get(op, {}), has_implicit=op not in _COMPARISONS)
        for op in _INVALID
    }
    for op, plan in plans.items():
        yield from plan.floats()
        yield from plan.integers()
        yield invalid(op, _INVALID[op])
    for op in _COMPARISONS:  # What the other ops run under implicit batch.
        for dtype, label in zip(FLOAT_LABELS, ["ones", "odd"] * 2, strict=True):
            yield from plans[op].engine(label, dtype, "static")
    for op in ("elementwise_add", "elementwise_mul", "equal"):
        yield from plans[op].engine("odd", "bool", "static")

    by_sample = replace(plans["elementwise_mul"], mode="axis0", attrs={"axis": 0})
    for shape_mode in ("dynamic", "implicit"):
        yield from by_sample.engine("odd", "float32", shape_mode, {"X": ODD, "Y": ODD[:2]})
    yield from plans["elementwise_add"].variant(_Y_SCALAR, "float32")
    yield single("elementwise_add", "default", Setup("scalar", {"X": [], "Y": []}))
    yield single(
        "elementwise_add", "batch_axis", Setup("odd", {"X": [5, 5, 5], "Y": [5, 5]}), "float32", "implicit"
    )
    growing = Setup("mismatch_at_run", {"X": [3, (2, 4, 9)], "Y": [3, (2, 4, 9)]})
    yield replace(invalid("elementwise_add", growing, shape_mode="dynamic"), drawn={"X": (3, 4), "Y": (3, 5)})
    huge: Inputs = {"X": Drawn(ODD, make=_huge), "Y": ODD}
    yield single("elementwise_mod", "huge_quotient", Setup("odd", huge))


def _huge(draw: Draw, kind: str, shapes: Shapes) -> Array:
    return draw.distinct() * 2.0**60


def _broadcasting(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x, y = inputs["X"], inputs["Y"]
    if 0 < abs(x.ndim - y.ndim) < attrs["axis"] < max(x.ndim, y.ndim):
        return "an operand that reaches past the last axis corrupts the heap"
    return None


def _division(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x, y = inputs["X"], inputs["Y"]
    if x.dtype.kind == "i" and (x == np.iinfo(x.dtype).min).any() and (y == -1).any():
        return "the smallest integer divided by -1 ends the process"
    return _broadcasting(inputs, attrs)


def _power(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if inputs["X"].dtype.kind == "i":
        try:
            x, y = aligned(inputs["X"], inputs["Y"], attrs["axis"])
        except InvalidInput:
            return _broadcasting(inputs, attrs)
        with np.errstate(all="ignore"):
            if ((abs(np.power(x, y, dtype=np.float64)) >= min(2**53, np.iinfo(x.dtype).max)) & (y > 0)).any():
                return "an integer power is rounded to float64, and its overflow is unchecked"
        if ((x == -1) & (abs(y.astype(np.float64)) > 2**53)).any():
            return "an exponent is rounded to float64, and loses its parity"
    return _broadcasting(inputs, attrs)


def _comparison(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    with contextlib.suppress(InvalidInput):
        pairs = (aligned(inputs["X"], inputs["Y"], axis) for axis in (attrs["axis"], -1))
        if len({np.broadcast(*pair).shape for pair in pairs}) > 1:
            return "the values follow `axis`, and the output's shape does not"
    return _broadcasting(inputs, attrs)


PADDLE_ACCIDENTS: dict[str, Accident] = dict.fromkeys(_INVALID, _broadcasting) | {
    "elementwise_add": lambda inputs, attrs: onednn_only(inputs, attrs) or _broadcasting(inputs, attrs),
    "elementwise_div": lambda inputs, attrs: onednn_only(inputs, attrs) or _division(inputs, attrs),
    "elementwise_floordiv": _division,
    "elementwise_mod": _division,
    "elementwise_pow": _power,
    **dict.fromkeys(_COMPARISONS, _comparison),
}

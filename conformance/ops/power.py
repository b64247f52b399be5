from typing import Any

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.ops.elementwise import binary
from reference.broadcasting import aligned
from reference.dtypes import Array, is_float


def _integer_powers(draw: Draw) -> tuple[Array, Array]:
    """Bases and exponents, no pair of which overflows. Paddle computes in float64, so int64 keeps to 2^53."""
    is_wide = draw.dtype == np.int64
    if draw.kind in ("bits", "topmost", "extremes"):
        return draw.among([-1, 0, 1]), of_kind(draw) >> (11 if is_wide else 0)
    if draw.kind == "large":
        return (2**26 if is_wide else 46340) - draw.shuffled(), draw.among([2, 1, 0, -1])
    if draw.kind == "ascending":
        return draw.among([3, -3, 2, -2]), (33 if is_wide else 19) - draw.shuffled() % 20
    if draw.kind == "descending":
        return draw.among([-2, 2, -1]), (52 if is_wide else 30) - draw.shuffled() % 16
    if draw.kind == "negative":
        return draw.below(9) - 4, of_kind(draw)
    return draw.below(17) - 8, draw.below(14) - 3


def _bases(draw: Draw) -> Array:
    if not is_float(draw.dtype):
        return _integer_powers(draw)[0]
    return draw.sprinkled([1, -1, np.nan, -np.inf, np.inf], 7) if draw.kind == "nonfinite" else of_kind(draw)


def _exponents(draw: Draw) -> Array:
    if not is_float(draw.dtype):
        return _integer_powers(draw)[1]
    # A negative base has only whole powers.
    return draw.below(19) - 9 if draw.kind == "negative" else of_kind(draw)


def _is_beyond_float64(a: Any, x: Array, y: Array) -> bool:
    x, y = aligned(x, y, a.axis)
    is_large = (abs(np.power(x, y, dtype=np.float64)) >= 2**53) & (y > 0)
    return x.dtype.kind == "i" and bool((is_large | (x == -1) & (abs(y.astype(np.float64)) > 2**53)).any())


RECORDS = [
    binary(
        "elementwise_pow",
        "elementwise_pow",
        makers={"X": _bases, "Y": _exponents},
        quirks={"an integer power is computed in float64": _is_beyond_float64},
    )
]

import bisect
import math
from typing import Any

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.ops.elementwise import binary
from conformance.planning.calls import paddle
from conformance.planning.record import Input, example
from conformance.planning.sweeps import numbers
from conformance.planning.unary import of_floats, unary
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


def _bases_of_factor(draw: Draw) -> Array:
    """An integer's power fits its dtype, and float64, in which Paddle's GPU kernel computes."""
    drawn, factor = of_kind(draw), draw.attrs["factor"]
    if draw.dtype.kind != "i" or factor <= 1:
        return drawn
    limit = min(2**53, np.iinfo(draw.dtype).max)
    largest = bisect.bisect(range(2**27), limit, key=lambda base: base ** math.ceil(factor)) - 1
    is_too_large = (drawn > largest) | (drawn < -largest)
    return np.where(is_too_large, np.sign(drawn) * (largest - drawn % (largest // 2 + 1)), drawn)


def _loses_a_sign(a: Any, x: Array, factor: Array | None) -> bool:
    exponent = a.factor if factor is None else factor.item()
    is_corner = np.isneginf(x) | (x == 0) & np.signbit(x) & (exponent < 0)
    return exponent % 2 == 1 and exponent != 1 and bool(is_corner.any())


RECORDS = [
    binary(
        "elementwise_pow",
        "elementwise_pow",
        makers={"X": _bases, "Y": _exponents},
        quirks={"an integer power is computed in float64": _is_beyond_float64},
    ),
    unary(
        "pow",
        # Given a tensor, the function saves an elementwise_pow.
        lambda a, x: paddle.pow(x, a.factor) if isinstance(a.factor, float) else None,
        renamed={"y": "factor"},
        factors={
            "factor": {
                "squared": 2.0,
                "cubed": 3.0,
                "fraction": 2.7,
                "root": 0.5,
                "inverse_root": -0.5,
                "inverse_cube": -3.0,
                "factor0": 0.0,
                "factor1": 1.0,
            }
        },
        unpaired={"factor": numbers("factor", 4.0, 5.0, 6.0, 7.0, 8.0, -4.0, 1.5, -1.5, 0.25, 1 / 3)},
        tensors={"FactorTensor": "factor"},
        makers={"X": _bases_of_factor},
        examples={
            "tensor_alone": example("factor1", FactorTensor=Input([1], values=[3.0])),
            "inverse": example(factor=-1.0),
            "inverse_square": example(factor=-2.0),
            "factor_tiny": example(factor=1e-8),
            "high": example(factor=13.0),
            "high_of_integers": example("int32", factor=13.0),
        },
        invalid={"two_factors": example(FactorTensor=[2])},
        quirks={"an odd power of -inf or -0 loses its sign": _loses_a_sign},
    ),
    unary("reciprocal", of_floats(paddle.reciprocal)),
    unary("rsqrt", of_floats(paddle.rsqrt)),
]

import functools

import numpy as np

from converters.broadcasting import binary_op
from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS, Term, applied, widened
from converters.unary import unary_op
from converters.versions import Tensor
from reference.errors import Unsupported

_LARGEST_EXPONENT = 2.0**31 - 128
"""The largest float that fits int32. Like all larger ones it is even, and takes any |x| but 1 to 0 or inf."""


def _is_minus_infinity(x: Term) -> Term:
    return (x * -(2.0**-120) - 512).is_positive()


def _float_power(x: Term, y: Term) -> Term:
    """Unless y is an int32, POW may be exp2(y log2 x): NaN for x < 0, and for 1 to the power inf or NaN."""
    exponent = y.at_least(-_LARGEST_EXPONENT).binary("MIN", _LARGEST_EXPONENT)
    is_fraction = (exponent - exponent.unary("FLOOR")).is_positive()
    base = x * (1 - _is_minus_infinity(x) * is_fraction * 2)
    lost_nan = (y.nan_or_zero() + 1).binary("POW", abs(x - 1).at_least(0).is_positive())
    return base.binary("POW", exponent) * lost_nan


def _integer_power(x: Term, y: Term) -> Term:
    """POW takes only floats, which would round, so this squares and multiplies.

    Only -1, 0 and 1 have powers that fit beyond the dtype's width, and there the exponent's parity decides.
    """
    width = 64 if x.dtype == "int64" else 32
    parity = y - y.binary("FLOOR_DIV", 2) * 2
    exponent = y.clamp(parity, parity + (width - 2))
    is_negative = 0 - y.clamp(-1, 0)
    unit = x.clamp(-1, 1) * 2 - x.clamp(-2, 2)  # x if it is 1 or -1, else 0.
    result = 1 - is_negative * (1 - unit * unit)
    for place in range(width.bit_length() - 1):
        x = x * x if place else x
        half = exponent.binary("FLOOR_DIV", 2)
        result = result * ((exponent - half * 2) * (x - 1) + 1)
        exponent = half
    return result


def _power(x: Term, y: Term) -> Term:
    return _float_power(x, y) if x.is_float else _integer_power(x, y)


binary_op("elementwise_pow", functools.partial(widened, _power))


def _multiplied(x: Term, count: int) -> Term:
    if count < 2:
        return x if count else x * 0 + 1
    root = _multiplied(x, count // 2)
    return root * root * x if count % 2 else root * root


def _known_power(x: Term, y: float) -> Term:
    """An exponent that is known at build time needs few of the guards above."""
    if not x.is_float:
        if y % 1 or not 0 <= y < 2**31:
            raise Unsupported(f"an integer to the power {y} is undefined")
        return _multiplied(x, int(y))
    if not abs(y) <= _LARGEST_EXPONENT:
        return _float_power(x, x.like(y))
    if y % 1:
        return (x * (1 - _is_minus_infinity(x) * 2)).binary("POW", y)
    # POW would take the reciprocal last, and so overflow where the positive power is flushed.
    return (x.unary("RECIP") if y < 0 else x).binary("POW", abs(y))


@converter("pow")
def power(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    ctx.require_dtype(inputs["X"], *NUMBERS)

    def formula(x: Term) -> Term:
        if (factor := inputs.get("FactorTensor")) is None:
            return _known_power(x, float(np.float32(attrs["factor"])))
        if ctx.implicit_batch:
            raise Unsupported("implicit batch gives each sample its own copy of a tensor")
        ctx.require(set(factor.shape) <= {1, -1}, "FactorTensor must hold one number")
        return _power(x, Term(ctx, ctx.reshape(factor, [1] * len(x.tensor.shape))).cast(x.dtype))

    return applied(ctx, functools.partial(widened, formula), inputs["X"])


unary_op("reciprocal", lambda x, attrs: x.unary("RECIP"))
unary_op("rsqrt", lambda x, attrs: x.unary("SQRT").unary("RECIP"), in_fp32=True)

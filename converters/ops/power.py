import functools

from converters.broadcasting import binary_op
from converters.terms import Term, widened

_LARGEST_EXPONENT = 2.0**31 - 128
"""The largest float that fits int32. Like all larger ones it is even, and takes any |x| but 1 to 0 or inf."""


def _float_power(x: Term, y: Term) -> Term:
    """Unless y is an int32, POW may be exp2(y log2 x): NaN for x < 0, and for 1 to the power inf or NaN."""
    exponent = y.at_least(-_LARGEST_EXPONENT).binary("MIN", _LARGEST_EXPONENT)
    is_fraction = (exponent - exponent.unary("FLOOR")).is_positive()
    is_minus_infinity = (x * -(2.0**-120) - 512).is_positive()
    base = x * (1 - is_minus_infinity * is_fraction * 2)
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

"""Floor division and its remainder. x - floor(x / y) y is not Paddle's: it makes 1 mod 0.1 zero, not 0.1."""

import functools

from converters.broadcasting import binary_op
from converters.terms import Term, widened

_DIGIT = 2.0**12
"""Half of fp32's 24 bits: the product of two such numbers is exact."""
_PLACES = (_DIGIT**2, _DIGIT, 1.0)
_LARGEST = 2.0**126
"""Stands for an infinite divisor where it is multiplied by zero. Larger constants may be garbled."""


def _into_range(x: Term, y: Term) -> Term:
    """A power of 2 for both operands, so that no product overflows and y's low digits are not flushed."""
    is_small, is_large = (2.0**-60 - abs(y)).is_positive(), (abs(x) - 2.0**120).is_positive()
    return (is_small * 2.0**40).binary("MAX", 1) * (1 - is_large * 0.875)


def _long_division(x: Term, y: Term) -> tuple[Term, Term]:
    """A whole q, and x - q y, which is smaller than y and of either sign.

    For operands that are in range, the remainder is exact up to a quotient of 2^36, fused or not.
    """
    finite = y.clamp(-_LARGEST, _LARGEST)
    high = ((finite + finite * (1 / _DIGIT)) - finite) * _DIGIT
    low = finite - high
    digits = []
    for place in _PLACES:
        digits.append((x / y * (1 / place) + 0.5).unary("FLOOR") * place)
        x = x - digits[-1] * high - digits[-1] * low
    return sum(digits[1:], digits[0]), x


def _sign(y: Term) -> Term:
    return y.is_positive() * 2 - 1


def _overshoots(remainder: Term, y: Term) -> Term:
    """1 where the remainder's sign is not the divisor's, else 0."""
    return (0 - remainder * _sign(y)).is_positive()


def _magnitude_where(flag: Term, x: Term) -> Term:
    """|x| where the flag is 1, else 0. A product would make NaN of an infinite x."""
    return abs(x).binary("MIN", flag / (1 - flag))


def _float_modulo(x: Term, y: Term) -> Term:
    factor = _into_range(x, y)
    x, y = x * factor, y * factor
    _, remainder = _long_division(x, y)
    return (remainder + _sign(y) * _magnitude_where(_overshoots(remainder, y), y)) / factor


def _float_floor_divide(x: Term, y: Term) -> Term:
    """The rounded quotient is right about overflow and division by zero. Long division corrects it by 1."""
    rounded = (x / y).unary("FLOOR")
    factor = _into_range(x, y)
    quotient, remainder = _long_division(x * factor, y * factor)
    excess = quotient - rounded - _overshoots(remainder, y)
    # On TensorRT 8 a Select hands the whole chain to kernels that keep subnormals and ignore the pinned fp32.
    # That version is final, and its MAX was seen to give the second operand for NaN.
    floored = excess.binary("MAX", -1) if x.ctx.features.implicit_batch else excess.at_least(-1)
    correction = floored.binary("MIN", 1)
    dividend = _magnitude_where(abs(y).is_positive(), x)
    return rounded + correction + dividend.nan_unless_finite()  # inf // y is NaN, unless y is 0.


def _floor_divide(x: Term, y: Term) -> Term:
    return _float_floor_divide(x, y) if x.is_float else x.binary("FLOOR_DIV", y)


def _modulo(x: Term, y: Term) -> Term:
    return _float_modulo(x, y) if x.is_float else x - _floor_divide(x, y) * y


binary_op("elementwise_floordiv", functools.partial(widened, _floor_divide))
binary_op("elementwise_mod", functools.partial(widened, _modulo))

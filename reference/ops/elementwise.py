"""Functions of two elements, with Paddle's `axis` broadcasting. Integers wrap."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from reference.dtypes import DTYPES, FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput, Undefined, Unsupported
from reference.pointwise import Terms, pointwise, underflow
from reference.sizes import require_size

Binary = Callable[[Array, Array], Any]
_NUMBERS = FLOATS + INTEGERS


def aligned(x: Array, y: Array, axis: int) -> tuple[Array, Array]:
    """The operand of lower rank starts at `axis` of the other, or ends with it if `axis` is -1."""
    if x.shape == y.shape:
        return x, y
    rank, spare = max(x.ndim, y.ndim), abs(x.ndim - y.ndim)
    if axis != -1 and not 0 <= axis <= min(spare, rank - 1):
        raise InvalidInput(f"axis {axis} does not suit the ranks {x.ndim} and {y.ndim}")
    before = spare if axis == -1 else axis
    x, y = (
        each if each.ndim == rank else each.reshape((1,) * before + each.shape + (1,) * (spare - before))
        for each in (x, y)
    )
    if any(a != b and 1 not in (a, b) for a, b in zip(x.shape, y.shape, strict=True)):
        raise InvalidInput(f"the shapes {list(x.shape)} and {list(y.shape)} do not broadcast")
    require_size(map(max, x.shape, y.shape))
    return x, y


def _require_one_dtype(x: Array, y: Array) -> None:
    if x.dtype != y.dtype:
        if is_float(x.dtype) and is_float(y.dtype):
            raise Unsupported("promotion between float dtypes is left to a cast op")
        raise InvalidInput(f"X is {x.dtype}, and Y is {y.dtype}")


_of_two = functools.partial(pointwise, inputs=("X", "Y"), check=_require_one_dtype)


def _arithmetic(name: str, function: Binary, dtypes: tuple[str, ...] = _NUMBERS, **bound: Any) -> None:
    @_of_two(f"elementwise_{name}", dtypes=dtypes, **bound)
    def broadcast(x: Array, y: Array, *, axis: int = -1) -> Any:
        return function(*aligned(x, y, axis))


def _comparison(name: str, function: Binary) -> None:
    @_of_two(name, dtypes=tuple(DTYPES))
    def broadcast(x: Array, y: Array, *, axis: int = -1, force_cpu: bool = False) -> Any:
        aligned(x, y, -1)  # Paddle checks the shapes without `axis` too.
        follows_the_last = 0 in (x.ndim, y.ndim) and axis == x.ndim + y.ndim  # Arithmetic rejects this.
        return function(*aligned(x, y, -1 if follows_the_last else axis))


def _divisor(y: Array) -> Array:
    if not is_float(y.dtype) and not y.all():
        raise Undefined("an integer is divided by zero")
    return y


def _divide(x: Array, y: Array) -> Any:
    """Integers are truncated toward zero."""
    if is_float(x.dtype):
        return x / y
    quotient = x // _divisor(y)
    return (quotient + ((x % y != 0) & (quotient < 0))).astype(x.dtype)


def _floor_divide(x: Array, y: Array) -> Any:
    """As in Python, the floor of the exact quotient: 1 // 0.1 is 9. inf // 2 is NaN, and -1 // inf is -1."""
    return x // _divisor(y)


def _floor_divide_slack(terms: Terms) -> Array:
    """Exact, until the roundings of (x - x mod y) / y can reach a half."""
    error = 2 * terms.kernel_eps * abs(terms.out)
    return np.asarray(np.where(error >= 1, error + terms.eps * abs(terms.out), 0))


def _modulo(x: Array, y: Array) -> Any:
    """As in Python, the exact remainder with the sign of y. -1 mod inf is inf."""
    return x % _divisor(y)


def _power(x: Array, y: Array) -> Any:
    """Floats follow C's pow. An integer to a negative power is 0, unless it is 1 or -1."""
    if is_float(x.dtype):
        # With one exponent NumPy takes short cuts, and sqrt(-inf) is not pow(-inf, 0.5).
        return np.power(*(np.array(each, ndmin=1) for each in np.broadcast_arrays(x, y))).reshape(
            np.broadcast_shapes(x.shape, y.shape)
        )
    exponent = np.where(y < 0, y % 2, y)
    estimate, limit = np.power(x, exponent, dtype=np.float64), -float(np.iinfo(x.dtype).min)
    if ((estimate < -limit) | (estimate >= limit)).any():
        raise Undefined(f"a power overflows {x.dtype}")
    return np.where((y < 0) & (abs(x) != 1), 0, x**exponent)


def _power_slack(terms: Terms) -> Array:
    """__powf is exp2(y log2 x), and log2 is off by 2^-22 or 2 ULPs. Repeated squaring does no worse."""
    x, y = aligned(terms.x, terms.inputs["Y"], terms.attrs["axis"])
    error = 2 * terms.kernel_eps * abs(y) * (1 + abs(np.log2(abs(x))))
    return np.asarray(np.where(abs(x) == 1, 0, abs(terms.out) * error))


def _equal(x: Array, y: Array) -> Any:
    """Floats less than 1e-15 apart are equal too."""
    return (x == y) | (abs(x - y) < 1e-15) if is_float(x.dtype) else x == y


# Sums and products are correctly rounded. Fast division is off by 2 ULPs.
_arithmetic("add", np.add, tuple(DTYPES))
_arithmetic("sub", np.subtract)
_arithmetic("mul", np.multiply, (*_NUMBERS, "bool"))
_arithmetic("div", _divide, tuple(DTYPES), ulps=2)
_arithmetic("min", np.minimum, slack=underflow)  # NaN in either operand gives NaN.
_arithmetic("max", np.maximum, slack=underflow)
_arithmetic("pow", _power, ulps=2, slack=_power_slack)
_arithmetic("floordiv", _floor_divide, (*_NUMBERS, "int8"), slack=_floor_divide_slack)
_arithmetic("mod", _modulo)
_comparison("equal", _equal)
_comparison("less_than", np.less)
_comparison("greater_than", np.greater)

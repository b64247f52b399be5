"""What the functions of two elements share: Paddle's `axis` broadcasting. Integers wrap."""

import functools
from collections.abc import Callable
from typing import Any

from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput, Undefined, Unsupported
from reference.pointwise import pointwise
from reference.sizes import require_size

Binary = Callable[[Array, Array], Any]
NUMBERS = FLOATS + INTEGERS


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


of_two = functools.partial(pointwise, inputs=("X", "Y"), check=_require_one_dtype)


def binary(name: str, function: Binary, dtypes: tuple[str, ...] = NUMBERS, **bound: Any) -> None:
    @of_two(f"elementwise_{name}", dtypes=dtypes, **bound)
    def broadcast(x: Array, y: Array, *, axis: int = -1) -> Any:
        return function(*aligned(x, y, axis))


def divisor(y: Array) -> Array:
    if not is_float(y.dtype) and not y.all():
        raise Undefined("an integer is divided by zero")
    return y

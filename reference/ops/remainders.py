from typing import Any

import numpy as np

from reference.broadcasting import NUMBERS, binary, divisor
from reference.dtypes import Array
from reference.pointwise import Terms


def _floor_divide(x: Array, y: Array) -> Any:
    """As in Python, the floor of the exact quotient: 1 // 0.1 is 9. inf // 2 is NaN, and -1 // inf is -1."""
    return x // divisor(y)


def _floor_divide_slack(terms: Terms) -> Array:
    """Exact, until the roundings of (x - x mod y) / y can reach a half."""
    error = 2 * terms.kernel_eps * abs(terms.out)
    return np.asarray(np.where(error >= 1, error + terms.eps * abs(terms.out), 0))


def _modulo(x: Array, y: Array) -> Any:
    """As in Python, the exact remainder with the sign of y. -1 mod inf is inf."""
    return x % divisor(y)


binary("floordiv", _floor_divide, (*NUMBERS, "int8"), slack=_floor_divide_slack)
binary("mod", _modulo)

from typing import Any

import numpy as np

from reference.broadcasting import NUMBERS, binary, divisor
from reference.dtypes import DTYPES, Array, is_float
from reference.pointwise import underflow


def _divide(x: Array, y: Array) -> Any:
    """Integers are truncated toward zero."""
    if is_float(x.dtype):
        return x / y
    quotient = x // divisor(y)
    return (quotient + ((x % y != 0) & (quotient < 0))).astype(x.dtype)


# Sums and products are correctly rounded. Fast division is off by 2 ULPs.
binary("add", np.add, tuple(DTYPES))
binary("sub", np.subtract)
binary("mul", np.multiply, (*NUMBERS, "bool"))
binary("div", _divide, tuple(DTYPES), ulps=2)
binary("min", np.minimum, slack=underflow)  # NaN in either operand gives NaN.
binary("max", np.maximum, slack=underflow)

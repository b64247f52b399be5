from typing import Any

import numpy as np

from reference.broadcasting import aligned, binary
from reference.dtypes import Array, is_float
from reference.errors import Undefined
from reference.pointwise import Terms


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


binary("pow", _power, ulps=2, slack=_power_slack)

from typing import Any

import numpy as np

from reference.broadcasting import Binary, aligned, of_two
from reference.dtypes import DTYPES, Array, is_float


def _comparison(name: str, function: Binary) -> None:
    @of_two(name, dtypes=tuple(DTYPES))
    def broadcast(x: Array, y: Array, *, axis: int = -1, force_cpu: bool = False) -> Any:
        aligned(x, y, -1)  # Paddle checks the shapes without `axis` too.
        follows_the_last = 0 in (x.ndim, y.ndim) and axis == x.ndim + y.ndim  # Arithmetic rejects this.
        return function(*aligned(x, y, -1 if follows_the_last else axis))


def _equal(x: Array, y: Array) -> Any:
    """Floats less than 1e-15 apart are equal too."""
    return (x == y) | (abs(x - y) < 1e-15) if is_float(x.dtype) else x == y


_comparison("equal", _equal)
_comparison("less_than", np.less)
_comparison("greater_than", np.greater)
_comparison("not_equal", lambda x, y: ~_equal(x, y))
_comparison("less_equal", np.less_equal)  # Unlike equal, these two have no tolerance.
_comparison("greater_equal", np.greater_equal)

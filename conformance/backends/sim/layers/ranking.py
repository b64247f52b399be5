"""TopK."""

import math

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, flushed, masked_axes, models, require, widened
from reference.dtypes import Array, is_float

MAX_K = 3840


@models("TopK", implied=("indices_type",), op=["MAX", "MIN"])
def top_k(x: Array, runtime_k: Array | None = None, *, op: str, k: int, axes: int) -> tuple[Array, Array]:
    """Ties go to the lowest index. NaN and the losing infinity never win a place, which keeps index -1."""
    (axis,) = masked_axes(axes)
    k = k if runtime_k is None else runtime_k.item()
    require(0 <= k <= min(x.shape[axis], MAX_K), f"TopK of {k} from {x.shape[axis]}")
    if axis == x.ndim - 4 and math.prod(x.shape[:axis]) > 1:
        raise NotModelled(f"TopK on axis {axis} of {list(x.shape)}, for which TensorRT 8 gives garbage")
    keys = widened(flushed(x))
    if op == "MAX":
        keys = -keys if is_float(x.dtype) else ~keys  # Negation overflows at the lowest integer.
    indices = np.argsort(keys, axis, kind="stable").take(np.arange(k), axis)
    values = np.take_along_axis(x, indices, axis)
    if not is_float(x.dtype):
        return values, indices
    is_won = np.take_along_axis(keys, indices, axis) < np.inf
    loser = np.array(-np.inf if op == "MAX" else np.inf, x.dtype)
    return np.where(is_won, values, loser), np.where(is_won, indices, -1)

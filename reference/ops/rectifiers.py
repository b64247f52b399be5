"""Kin of relu that keep x on one side of a threshold."""

import math
from collections.abc import Iterator

import numpy as np

from reference.dtypes import Array
from reference.errors import InvalidInput
from reference.pointwise import Terms, pointwise


def _as_either_kernel(terms: Terms) -> Iterator[Array]:
    """Paddle rounds the threshold to the dtype. On a CPU NaN stays, and on a GPU it gives `value`."""
    rounded = float(terms.dtype.type(terms.attrs["threshold"]))
    yield np.where(terms.x <= rounded, terms.attrs["value"], terms.x)


@pointwise(also=_as_either_kernel)
def thresholded_relu(x: Array, *, threshold: float = 1.0, value: float = 0.0) -> Array:
    return np.where(x > threshold, x, value)


def _shape_of_slopes(x: Array, alpha: Array, mode: str, data_format: str) -> list[int]:
    """As they broadcast against x."""
    shape = [1] * x.ndim
    if mode == "channel":
        if x.ndim < 2 or data_format not in ("NCHW", "NHWC"):
            raise InvalidInput(
                f"mode channel needs NCHW or NHWC, and rank 2 or more: {data_format}, {x.ndim}"
            )
        axis = 1 if data_format == "NCHW" else -1
        shape[axis] = x.shape[axis]
    elif mode == "element":
        if not 0 < x.ndim == alpha.ndim:
            raise InvalidInput(f"mode element needs one rank above 0, not {x.ndim} and {alpha.ndim}")
        shape[1:] = x.shape[1:]
    elif mode != "all":
        raise InvalidInput(f"unknown mode {mode!r}")
    return shape


def _one_dtype(x: Array, alpha: Array) -> None:
    if alpha.dtype != x.dtype:
        raise InvalidInput(f"Alpha must be {x.dtype} like X, not {alpha.dtype}")


# One product, whose factor a kernel may have rounded to fp16 in its own way.
@pointwise(inputs=("X", "Alpha"), weight_inputs=("Alpha",), ulps=1, check=_one_dtype)
def prelu(x: Array, alpha: Array, *, mode: str = "all", data_format: str = "NCHW") -> Array:
    """One slope for all, for each channel, or for each element of a sample, which is Alpha's first."""
    shape = _shape_of_slopes(x, alpha, mode, data_format)
    slopes = alpha[:1] if mode == "element" else alpha
    if slopes.size != math.prod(shape):
        raise InvalidInput(f"mode {mode} needs {math.prod(shape)} slopes, not {slopes.size}")
    return np.where(x > 0, x, slopes.reshape(shape) * x)

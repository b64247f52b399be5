"""Explicit quantisation. The layers between a Dequantize and a Quantize work on floats, as if unfused."""

from typing import Any

import ml_dtypes
import numpy as np

from conformance.backends.sim.layers.table import NotModelled, models
from reference.dtypes import Array

_IMPLIED = ("to_type", "block_shape")
"""Reading a block_shape that is not set raises. The shape of the scale shows whether there are blocks."""


def _against(x: Array, scale: Array, zero_point: Array | None, axis: int) -> Array:
    """The scale in fp32, so that it broadcasts."""
    if scale.size > 1 and scale.shape != (x.shape[axis],):
        raise NotModelled(f"scales of {list(scale.shape)} for axis {axis} of {list(x.shape)}, as for blocks")
    if zero_point is not None and zero_point.any():
        raise NotModelled("a zero point other than 0")
    if scale.size == 1:
        return scale.astype(np.float32).reshape(())
    return scale.astype(np.float32).reshape(-1, *[1] * len(x.shape[axis:][1:]))


@models("Quantize", implied=_IMPLIED)
def quantize(
    x: Array, scale: Array, zero_point: Array | None = None, *, axis: int, output_dtype: np.dtype[Any]
) -> Any:
    """Ties go to even, and both types saturate. NVIDIA does not say what NaN becomes in INT8."""
    quotient = x.astype(np.float32) / _against(x, scale, zero_point, axis)
    if output_dtype == np.int8:
        return np.rint(np.nan_to_num(quotient).clip(-128, 127))
    largest = float(ml_dtypes.finfo(output_dtype).max)
    return quotient.clip(-largest, largest)


@models("Dequantize", implied=_IMPLIED)
def dequantize(x: Array, scale: Array, zero_point: Array | None = None, *, axis: int) -> Any:
    return x.astype(np.float32) * _against(x, scale, zero_point, axis)

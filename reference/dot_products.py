"""How far a sum of products may lie from the exact one, whatever the order of summation."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from reference.dtypes import Array


def wide_roundoff(dtype: np.dtype[Any]) -> float:
    """The largest relative error of one rounding, where a kernel computes 16-bit floats in fp32."""
    return 2.0**-53 if dtype == np.float64 else 2.0**-24


def step_roundoff(dtype: np.dtype[Any]) -> float:
    """The same, where a kernel may round every step to fp16. bf16 is always computed in fp32."""
    return 2.0**-11 if dtype == np.float16 else wide_roundoff(dtype)


def underflow(dtype: np.dtype[Any]) -> float:
    """The magnitude below which errors stop shrinking. fp16 keeps its subnormals; the others may flush."""
    tiny = float(ml_dtypes.finfo(dtype).tiny)
    return tiny if dtype == np.float16 else tiny / wide_roundoff(dtype)


def magnitudes(operand: Array) -> Array:
    return np.asarray(abs(operand.astype(np.float64)) + underflow(operand.dtype))


def dot_slack(total: Array, count: int, dtype: np.dtype[Any]) -> Array:
    """For sums of `count` products, where `total` is the same sum over the operands' `magnitudes`.

    Each addition errs by at most one roundoff of the total, and the two operands and their product by one
    more each. TensorRT may sum fp16 in fp16, where that worst case would admit any
    answer from 2048 terms on. There the errors are taken as independent, so they grow with the root of the
    count: twice the root is about 8 standard deviations if all terms have one sign, and more if not.
    """
    additions = min(count, 2 * math.sqrt(count)) if dtype == np.float16 else count
    return (additions + 3) * step_roundoff(dtype) * (total + underflow(dtype))

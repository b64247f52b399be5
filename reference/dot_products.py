"""How far a sum of products may lie from the exact one."""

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


def partial_sums(total: Array, want: Array, count: int) -> Array:
    """How large the partial sums of `want` get, where `total` is the sum of its terms' magnitudes.

    The worst case is `total` itself, but terms of mixed sign cancel, and a bound made from it would admit
    zero for a long sum. They stray from the result as a random walk does, by about total / sqrt(count).
    """
    return np.asarray(np.fmin(total, abs(want.astype(np.float64)) + 4 * total / math.sqrt(max(count, 1))))


def dot_slack(total: Array, want: Array, count: int, quantum: float = 0.0) -> Array:
    """For sums of `count` products, where `total` is the same sum over the operands' `magnitudes`.

    Each addition errs by at most one roundoff of a partial sum, and the two operands and their product by
    one of the total each. TensorRT may sum fp16 in fp16, where that would admit any answer from 2048 terms
    on. There the errors are taken as independent, so they grow with the root of the count.

    If every product is a multiple of `quantum`, so is every partial sum, and fp16 holds 2048 of those.
    """
    dtype = want.dtype
    additions = min(count, 2 * math.sqrt(count)) if dtype == np.float16 else count
    rounded = additions * partial_sums(total, want, count) + 3 * total + (additions + 3) * underflow(dtype)
    is_exact = (total + abs(want.astype(np.float64))) / 2 <= 2048 * quantum
    return np.asarray(np.where(is_exact, wide_roundoff(dtype), step_roundoff(dtype)) * rounded)


def quantum_of(*operands: Array) -> float:
    """A coarse power of 2 that divides every product of these fp16 operands, or else 0."""
    quantum = 1.0
    for operand in operands:
        steps = (2.0**-power for power in range(5 if operand.dtype == np.float16 else 0))
        with np.errstate(invalid="ignore"):
            quantum *= next(
                (step for step in steps if not np.fmod(operand.astype(np.float32), step).any()), 0.0
            )
    return quantum

"""What fp16 makes of fp32 values."""

import numpy as np

from reference.dtypes import Array

_FP16 = np.finfo(np.float16)
OVERFLOW, VANISHING = "values overflow fp16", "values vanish in fp16"


def beyond_fp16(name: str, array: Array) -> str:
    """Tiny values among larger ones are usual, as after a softmax. A tensor vanishes if all are tiny."""
    if array.dtype != np.float32:
        return ""
    largest = float(abs(array).max(initial=0, where=np.isfinite(array)))
    if largest > float(_FP16.max):
        return f"{OVERFLOW}: {name} reaches {largest:.3g}"
    return f"{VANISHING}: {name} is at most {largest:.3g}" if 0 < largest < _FP16.tiny else ""


def as_fp16_weights(weights: Array) -> Array:
    """TensorRT 8 rounds a tie away from zero, and turns no other number into zero or an infinity.

    A lone number may be compiled into a kernel, where that is not known to hold.
    """
    if weights.dtype != np.float32 or weights.size < 2:
        return weights
    with np.errstate(all="ignore"):
        past_the_tie = np.abs(weights).astype(np.float64) * (1 + 2.0**-30)
        narrowed = past_the_tie.clip(_FP16.smallest_subnormal, _FP16.max).astype(np.float16)
    return np.where(np.isfinite(weights) & (weights != 0), np.copysign(narrowed, weights), weights)

"""Pointwise ops with two numbers, each of which is an attribute unless a tensor overrides it."""

import math
from typing import Any

import numpy as np

from reference.dtypes import DTYPES, FLOATS, INTEGERS, Array
from reference.errors import InvalidInput, Undefined
from reference.pointwise import TINY, Terms, pointwise, underflow


def _number(tensor: Array | None, attribute: float, dtype: np.dtype[Any]) -> Any:
    """For integers it is truncated toward zero, and saturates."""
    if tensor is not None and tensor.size != 1:
        raise InvalidInput(f"the tensor must hold one number, not shape {list(tensor.shape)}")
    value = attribute if tensor is None else tensor.item()
    if dtype.kind != "i":
        return dtype.type(value)
    if math.isnan(value):
        raise (InvalidInput if tensor is None else Undefined)(f"NaN does not fit {dtype}")
    return dtype.type(max(np.iinfo(dtype).min, min(value, np.iinfo(dtype).max)))


def _scale_slack(terms: Terms) -> Array:
    """The sum may cancel, and leave two roundings of each term. The first term may have been flushed."""
    factor = terms.inputs.get("ScaleTensor", np.array(terms.attrs["scale"])).item()
    bias = terms.inputs.get("BiasTensor", np.array(terms.attrs["bias"])).item()
    shift = bias if terms.attrs["bias_after_scale"] else bias * factor
    return np.asarray(terms.eps * (abs(factor * terms.x) + abs(shift)) + (TINY if shift else 0))


@pointwise(inputs=("X", "ScaleTensor", "BiasTensor"), dtypes=tuple(DTYPES), ulps=1, slack=_scale_slack)
def scale(
    x: Array,
    scale_tensor: Array | None = None,
    bias_tensor: Array | None = None,
    *,
    scale: float = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
) -> Array:
    """Integers wrap."""
    factor, shift = _number(scale_tensor, scale, x.dtype), _number(bias_tensor, bias, x.dtype)
    return np.asarray(factor * x + shift if bias_after_scale else factor * (x + shift))


@pointwise(inputs=("X", "Min", "Max"), dtypes=FLOATS + INTEGERS, slack=underflow)
def clip(
    x: Array,
    min_tensor: Array | None = None,
    max_tensor: Array | None = None,
    *,
    min: float = math.nan,
    max: float = math.nan,
) -> Array:
    """NaN stays. The bounds have no default."""
    low, high = _number(min_tensor, min, x.dtype), _number(max_tensor, max, x.dtype)
    if not low <= high:
        raise (InvalidInput if min_tensor is None and max_tensor is None else Undefined)(
            f"min and max must be set and in order, not {low} and {high}"
        )
    return np.asarray(np.clip(x, low, high))

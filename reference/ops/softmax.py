from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dot_products import step_roundoff, underflow, wide_roundoff
from reference.dtypes import FLOATS, Array

_CLAMPED = 2.0**-92
"""Just above exp(-64): Paddle's CPU kernel takes no logit to lie more than 64 below the largest."""


def _rule(outcome: Outcome) -> Iterator[Close]:
    """The errors of a term, of the terms' weighted mean, of their sum in fp32, and of the division."""
    x = np.atleast_1d(outcome.inputs["X"])
    axis = normalize_axis(outcome.attrs["axis"], x.ndim)
    step, wide = step_roundoff(x.dtype), wide_roundoff(x.dtype)
    with np.errstate(all="ignore"):
        shares = softmax(x.astype(np.float64), axis=axis)
        gaps = np.where(shares > 0, _below_largest(x, axis), 0)
        # Rounding the gap moves the term by as much. CUDA's __expf errs by 2 + 1.173 * |gap| ULPs.
        terms = step * (gaps + 1) + 2 * wide * (2 + 1.173 * gaps)
        relative = terms + (shares * terms).sum(axis, keepdims=True) + x.shape[axis] * wide + 4 * step
        slack = relative * (shares + underflow(x.dtype)) + _CLAMPED
    return arithmetic(outcome, ulps=1, slack=slack.reshape(outcome.want["Out"].shape))


@operator(dtypes=FLOATS, rule=_rule)
def softmax(
    x: Array,
    *,
    axis: int = -1,
    data_format: str = "AnyLayout",
    is_test: bool = False,
    use_cudnn: bool = True,
    use_mkldnn: bool = False,
) -> Array:
    """exp(x) over its sum along an axis. NaN, +inf or only -inf give a line of NaN. A 0-D input gives 1."""
    axis = normalize_axis(axis, x.ndim)
    if not x.ndim:
        return np.ones_like(x)
    terms = np.exp(-_below_largest(x, axis))
    return np.asarray(terms / terms.sum(axis, keepdims=True)).astype(x.dtype)


def _below_largest(x: Array, axis: int) -> Array:
    wide = x.astype(np.float64)
    return np.asarray(wide.max(axis, keepdims=True, initial=-np.inf) - wide)

import math
from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dot_products import magnitudes, step_roundoff, underflow, wide_roundoff
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput, Unsupported

_ROUNDINGS = 8
"""Of the four operands, the root, the division, and the product and sum that make an element."""


def _batch_norm_rule(outcome: Outcome) -> Iterator[Close]:
    """A kernel may fold the parameters into x * factor + shift, whose terms can cancel."""
    x, given = outcome.inputs["X"], outcome.inputs
    scale, bias, mean, variance = (
        _per_channel(given.get(slot), default, x, outcome.attrs["data_layout"])
        for slot, default in (("Scale", 1), ("Bias", 0), ("Mean", 0), ("Variance", 1))
    )
    factor = abs(scale) / np.sqrt(abs(variance) + outcome.attrs["epsilon"]) + underflow(x.dtype)
    total = (magnitudes(x) + abs(mean)) * factor + abs(bias) + underflow(x.dtype)
    return arithmetic(outcome, ulps=1, slack=_ROUNDINGS * step_roundoff(x.dtype) * total)


@operator(
    inputs=("X", "Scale", "Bias", "Mean", "Variance"),
    outputs=("Y",),
    weight_inputs=("Scale", "Bias", "Mean", "Variance"),
    training_outputs=("MeanOut", "VarianceOut", "SavedMean", "SavedVariance"),
    in_place={"MeanOut": "Mean", "VarianceOut": "Variance"},
    dtypes=FLOATS,
    rule=_batch_norm_rule,
)
def batch_norm(
    x: Array,
    scale: Array | None = None,
    bias: Array | None = None,
    mean: Array | None = None,
    variance: Array | None = None,
    *,
    epsilon: float = 1e-5,
    data_layout: str = "NCHW",
    is_test: bool = False,
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
    momentum: float = 0.9,
    use_mkldnn: bool = False,
) -> Array:
    """Normalise each channel by the statistics that training left. Under NHWC the channels come last."""
    if not 2 <= x.ndim <= 5:
        raise InvalidInput(f"X must have rank 2 to 5, not {x.ndim}")
    if data_layout not in ("NCHW", "NHWC"):
        raise InvalidInput(f"unknown data_layout {data_layout!r}")
    if mean is None or variance is None:
        raise InvalidInput("Mean and Variance are required")
    scale, bias, mean, variance = (
        _per_channel(each, default, x, data_layout)
        for each, default in ((scale, 1), (bias, 0), (mean, 0), (variance, 1))
    )
    if not epsilon >= 0:
        raise InvalidInput(f"epsilon {epsilon} is negative")
    deviation = np.sqrt(variance + float(np.float32(epsilon)))
    if not (use_global_stats or (is_test and not trainable_statistics)):
        raise Unsupported("training mode normalises by the batch, and updates the statistics")
    return np.asarray((x.astype(np.float64) - mean) / deviation * scale + bias).astype(x.dtype)


def _layer_norm_rule(outcome: Outcome) -> Iterator[Close]:
    """The statistics are sums in fp32, as in Paddle, and the variance is taken about the mean."""
    x, attrs = outcome.inputs["X"], outcome.attrs
    rows = _rows(x, attrs["begin_norm_axis"])
    count = rows.shape[1]
    with np.errstate(all="ignore"):
        standard, deviation = _standardized(rows, attrs["epsilon"])
        relative = count * wide_roundoff(x.dtype) + _ROUNDINGS * step_roundoff(x.dtype)
        # The error of the mean, in deviations. It moves each element, and its square adds to the variance.
        mean_size = abs(rows).sum(1, keepdims=True) / count + underflow(x.dtype)
        drift = (count + _ROUNDINGS) * wide_roundoff(x.dtype) * mean_size / deviation
        scale = abs(_vector(outcome.inputs.get("Scale"), 1, count))
        bias = abs(_vector(outcome.inputs.get("Bias"), 0, count)) + underflow(x.dtype)
        slack = scale * (drift + abs(standard) * (relative + drift**2)) + 2 * step_roundoff(x.dtype) * bias
    return arithmetic(outcome, ulps=1, slack=slack.reshape(x.shape))


@operator(
    inputs=("X", "Scale", "Bias"),
    outputs=("Y",),
    weight_inputs=("Scale", "Bias"),
    training_outputs=("Mean", "Variance"),
    dtypes=FLOATS,
    rule=_layer_norm_rule,
)
def layer_norm(
    x: Array,
    scale: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
    is_test: bool = False,
    use_mkldnn: bool = False,
) -> Array:
    """Normalise over the axes from `begin_norm_axis` on. Scale and Bias are flat, and cover those axes."""
    if not 0 < begin_norm_axis < x.ndim:
        raise InvalidInput(f"begin_norm_axis {begin_norm_axis} is outside [1, {x.ndim})")
    standard, _ = _standardized(_rows(x, begin_norm_axis), _checked(epsilon))
    count = standard.shape[1]
    result: Array = standard * _vector(scale, 1, count) + _vector(bias, 0, count)
    return result.reshape(x.shape).astype(x.dtype)


def _rows(x: Array, begin: int) -> Array:
    return x.astype(np.float64).reshape(math.prod(x.shape[:begin]), math.prod(x.shape[begin:]))


def _standardized(rows: Array, epsilon: float) -> tuple[Array, Array]:
    """The rows with mean 0 and variance 1, and what they were divided by."""
    centred = rows - rows.sum(1, keepdims=True) / rows.shape[1]
    deviation = np.sqrt((centred**2).sum(1, keepdims=True) / rows.shape[1] + epsilon)
    return centred / deviation, deviation


def _checked(epsilon: float) -> float:
    if not 0 <= np.float32(epsilon) <= np.float32(0.001):
        raise InvalidInput(f"epsilon {epsilon} is outside [0, 0.001]")
    return float(np.float32(epsilon))


def _vector(parameter: Array | None, default: float, count: int) -> Array:
    if parameter is None:
        return np.full(count, default, np.float64)
    if parameter.shape != (count,):
        raise InvalidInput(f"a parameter must have shape [{count}], not {list(parameter.shape)}")
    return parameter.astype(np.float64)


def _per_channel(parameter: Array | None, default: float, x: Array, layout: str) -> Array:
    axis = x.ndim - 1 if layout == "NHWC" else 1
    return np.expand_dims(_vector(parameter, default, x.shape[axis]), tuple(range(1, x.ndim - axis)))

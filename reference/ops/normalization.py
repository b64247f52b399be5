import math
from collections.abc import Iterator
from typing import Any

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
        per_channel(given.get(slot), default, x, outcome.attrs["data_layout"])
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
        per_channel(each, default, x, data_layout)
        for each, default in ((scale, 1), (bias, 0), (mean, 0), (variance, 1))
    )
    if not epsilon >= 0:
        raise InvalidInput(f"epsilon {epsilon} is negative")
    deviation = np.sqrt(variance + float(np.float32(epsilon)))
    if not (use_global_stats or (is_test and not trainable_statistics)):
        raise Unsupported("training mode normalises by the batch, and updates the statistics")
    return np.asarray((x.astype(np.float64) - mean) / deviation * scale + bias).astype(x.dtype)


def _affine_channel_rule(outcome: Outcome) -> Iterator[Close]:
    """The terms can cancel. The product rounds, and under `mixed` a weight may round a tie the other way."""
    x, layout = outcome.inputs["X"], _affine_layout(outcome.attrs["data_layout"])
    scale, bias = (per_channel(magnitudes(outcome.inputs[slot]), 0, x, layout) for slot in ("Scale", "Bias"))
    return arithmetic(outcome, ulps=1, slack=3 * step_roundoff(x.dtype) * (magnitudes(x) * scale + bias))


@operator(
    inputs=("X", "Scale", "Bias"),
    weight_inputs=("Scale", "Bias"),
    dtypes=("float32", "float64"),
    rule=_affine_channel_rule,
)
def affine_channel(x: Array, scale: Array, bias: Array, *, data_layout: str = "AnyLayout") -> Array:
    """x * scale + bias, by channel. The channels come last unless the layout is NCHW, so by default too."""
    layout = _affine_layout(data_layout)
    if x.ndim < 2:
        raise InvalidInput(f"X must have rank 2 or more, not {x.ndim}")
    result: Array = x.astype(np.float64) * per_channel(scale, 1, x, layout) + per_channel(bias, 0, x, layout)
    return result.astype(x.dtype)


def _affine_layout(layout: str) -> str:
    if layout not in ("NCHW", "NHWC", "AnyLayout"):
        raise InvalidInput(f"unknown data_layout {layout!r}")
    return "NCHW" if layout == "NCHW" else "NHWC"


@np.errstate(all="ignore")
def standardized_slack(
    rows: Array, epsilon: float, scale: Array, bias: Array, dtype: np.dtype[Any], errors: Array | None = None
) -> Array:
    """For `standardized` rows * scale + bias, where each element of a row may be off by its `errors`.

    The statistics are sums in fp32, as in Paddle, and the variance is taken about the mean.
    """
    count = rows.shape[-1]
    standard, deviation = standardized(rows, epsilon)
    relative = count * wide_roundoff(dtype) + _ROUNDINGS * step_roundoff(dtype)
    # The error of the mean, in deviations. It moves each element, and its square adds to the variance.
    mean_size = abs(rows).sum(-1, keepdims=True) / count + underflow(dtype)
    drift = (count + _ROUNDINGS) * wide_roundoff(dtype) * mean_size / deviation
    slack = drift + abs(standard) * (relative + drift**2)
    if errors is not None:
        # Their root mean square bounds what they do to the mean, and to the deviation.
        typical = np.sqrt((errors**2).sum(-1, keepdims=True) / count)
        slack += (errors + typical * (1 + abs(standard))) / deviation
    return np.asarray(abs(scale) * slack + 2 * step_roundoff(dtype) * (abs(bias) + underflow(dtype)))


def _layer_norm_rule(outcome: Outcome) -> Iterator[Close]:
    x, attrs = outcome.inputs["X"], outcome.attrs
    rows = _rows(x, attrs["begin_norm_axis"])
    scale = vector(outcome.inputs.get("Scale"), 1, rows.shape[1])
    bias = vector(outcome.inputs.get("Bias"), 0, rows.shape[1])
    slack = standardized_slack(rows, attrs["epsilon"], scale, bias, x.dtype)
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
    standard, _ = standardized(_rows(x, begin_norm_axis), _checked(epsilon))
    count = standard.shape[1]
    result: Array = standard * vector(scale, 1, count) + vector(bias, 0, count)
    return result.reshape(x.shape).astype(x.dtype)


def _rows(x: Array, begin: int) -> Array:
    return x.astype(np.float64).reshape(math.prod(x.shape[:begin]), math.prod(x.shape[begin:]))


def standardized(rows: Array, epsilon: float) -> tuple[Array, Array]:
    """The rows with mean 0 and variance 1, and what they were divided by."""
    centred = rows - rows.sum(-1, keepdims=True) / rows.shape[-1]
    deviation = np.sqrt((centred**2).sum(-1, keepdims=True) / rows.shape[-1] + epsilon)
    return centred / deviation, deviation


def _checked(epsilon: float) -> float:
    if not 0 <= np.float32(epsilon) <= np.float32(0.001):
        raise InvalidInput(f"epsilon {epsilon} is outside [0, 0.001]")
    return float(np.float32(epsilon))


def vector(parameter: Array | None, default: float, count: int) -> Array:
    if parameter is None:
        return np.full(count, default, np.float64)
    if parameter.shape != (count,):
        raise InvalidInput(f"a parameter must have shape [{count}], not {list(parameter.shape)}")
    return parameter.astype(np.float64)


def per_channel(parameter: Array | None, default: float, x: Array, layout: str) -> Array:
    axis = x.ndim - 1 if layout == "NHWC" else 1
    return np.expand_dims(vector(parameter, default, x.shape[axis]), tuple(range(1, x.ndim - axis)))

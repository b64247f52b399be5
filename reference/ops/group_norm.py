"""Normalisation by the statistics of some channels of one sample."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput
from reference.ops.normalization import per_channel, standardized, standardized_slack


def _rule(outcome: Outcome) -> Iterator[Close]:
    """That of layer_norm, with each group for a row."""
    x, attrs = outcome.inputs["X"], outcome.attrs
    layout = attrs.get("data_layout", "NCHW")
    groups = attrs.get("groups", x.shape[1])
    scale, bias = (
        as_rows(
            np.broadcast_to(per_channel(outcome.inputs.get(slot), default, x, layout), x.shape),
            groups,
            layout,
        )
        for slot, default in (("Scale", 1), ("Bias", 0))
    )
    slack = standardized_slack(as_rows(x, groups, layout), attrs["epsilon"], scale, bias, x.dtype)
    return arithmetic(outcome, ulps=1, slack=_shaped_like(slack, x, layout))


_SIGNATURE: dict[str, Any] = {
    "inputs": ("X", "Scale", "Bias"),
    "outputs": ("Y",),
    "weight_inputs": ("Scale", "Bias"),
    "dtypes": FLOATS,
    "rule": _rule,
}


@operator(training_outputs=("Mean", "Variance"), doubles=("epsilon",), **_SIGNATURE)
def group_norm(
    x: Array,
    scale: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-5,
    groups: int = -1,
    data_layout: str = "NCHW",
) -> Array:
    """Normalise each group of adjacent channels. Scale and Bias go by channel, not by group."""
    if x.ndim < 2:
        raise InvalidInput(f"X must have rank 2 or more, not {x.ndim}")
    if data_layout not in ("NCHW", "NHWC"):
        raise InvalidInput(f"unknown data_layout {data_layout!r}")
    channels = x.shape[1 if data_layout == "NCHW" else -1]
    if not 1 <= groups <= channels or channels % groups:
        raise InvalidInput(f"{groups} groups do not divide {channels} channels")
    return _normalized(x, scale, bias, epsilon, groups, data_layout)


@operator(training_outputs=("SavedMean", "SavedVariance"), **_SIGNATURE)
def instance_norm(
    x: Array, scale: Array | None = None, bias: Array | None = None, *, epsilon: float = 1e-5
) -> Array:
    """group_norm with a group for each channel, and the channels first."""
    if not 2 <= x.ndim <= 5:
        raise InvalidInput(f"X must have rank 2 to 5, not {x.ndim}")
    return _normalized(x, scale, bias, float(np.float32(epsilon)), x.shape[1], "NCHW")


def _normalized(
    x: Array, scale: Array | None, bias: Array | None, epsilon: float, groups: int, layout: str
) -> Array:
    standard = _shaped_like(standardized(as_rows(x, groups, layout), epsilon)[0], x, layout)
    result: Array = standard * per_channel(scale, 1, x, layout) + per_channel(bias, 0, x, layout)
    return result.astype(x.dtype)


def as_rows(x: Array, groups: int, layout: str) -> Array:
    """[N, groups, the elements of a group], in float64."""
    first = _channels_first(x, layout).astype(np.float64)
    return first.reshape(len(x), groups, math.prod(x.shape[1:]) // max(groups, 1))


def _shaped_like(rows: Array, x: Array, layout: str) -> Array:
    first = rows.reshape(_channels_first(x, layout).shape)
    return first if layout == "NCHW" else np.moveaxis(first, 1, -1)


def _channels_first(x: Array, layout: str) -> Array:
    return x if layout == "NCHW" else np.moveaxis(x, -1, 1)

"""Ops that only Paddle's GPU has. Each means the ops that it fuses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reference.accuracy import Close, Holds, Outcome, arithmetic
from reference.catalogue import catalogue, operator
from reference.convolution import correlated
from reference.dot_products import dot_slack, magnitudes, quantum_of, step_roundoff
from reference.dtypes import FLOATS, Array, Tensors
from reference.errors import InvalidInput, Unsupported
from reference.images import from_nchw, to_nchw
from reference.ops.dropout import dropout
from reference.ops.normalization import standardized, standardized_slack, vector

_ACTIVATIONS = {name: name for name in ("relu", "relu6", "leaky_relu", "sigmoid", "tanh")} | {"swish": "silu"}
"""The op for each that Paddle's cuDNN or CUTLASS kernel has."""


def _activation_attrs(activation: str, alpha: float) -> dict[str, Any]:
    return {"alpha": float(np.float32(alpha))} if activation == "leaky_relu" else {}


def _activated(x: Array, activation: str, alpha: float) -> Array:
    if activation == "identity":
        return x
    if activation not in _ACTIVATIONS:
        raise InvalidInput(f"unknown activation {activation!r}")
    return catalogue()[_ACTIVATIONS[activation]]({"X": x}, _activation_attrs(activation, alpha))["Out"]


def _sums_and_slack(inputs: Tensors, attrs: Mapping[str, Any]) -> tuple[Array, Array]:
    """Before the activation. The bias and the residual are two more terms of the convolution's sum."""
    linear = {**attrs, "activation": "identity"}
    x, weights, *addends = operands = [inputs[slot] for slot in _CONVOLVED if slot in inputs]
    sums = fused_conv2d_add_act(*operands, **linear)
    total = fused_conv2d_add_act(*map(magnitudes, operands), **linear)
    quantum = min(quantum_of(x, weights), *map(quantum_of, addends))
    return sums, dot_slack(total, sums, math.prod(weights.shape[1:]) + len(addends), quantum)


def _convolution_rule(outcome: Outcome) -> Iterator[Close | Holds]:
    """The activation's own bound, and what it makes of any sum that is within the convolution's."""
    activation, alpha = outcome.attrs["activation"], outcome.attrs["fuse_alpha"]
    sums, slack = _sums_and_slack(outcome.inputs, outcome.attrs)
    if activation == "identity":
        yield from arithmetic(outcome, ulps=1, slack=slack)
        return
    with np.errstate(all="ignore"):
        wide = sums.astype(np.float64)
        reach = slack + np.spacing(abs(sums)).astype(np.float64)
        low, middle, high = (_activated(wide + side * reach, activation, alpha) for side in (-1, 0, 1))
        carried = np.fmax(abs(low - middle), abs(high - middle))
    op = catalogue()[_ACTIVATIONS[activation]]
    got, want = ({"Out": each["Output"]} for each in (outcome.got, outcome.want))
    for check in op.rule(
        Outcome(got, want, {"X": sums}, op.with_defaults(_activation_attrs(activation, alpha)))
    ):
        assert isinstance(check, Close)
        own = 0 if check.slack is None else check.slack
        yield replace(check, output="Output", slack=carried + own, also=())


_CONVOLVED = ("Input", "Filter", "Bias", "ResidualData")


@operator(
    inputs=_CONVOLVED,
    outputs=("Output",),
    weight_inputs=("Filter", "Bias"),
    dtypes=FLOATS,
    rule=_convolution_rule,
)
def fused_conv2d_add_act(
    x: Array,
    weights: Array,
    bias: Array,
    residual: Array | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    activation: str = "relu",
    split_channels: Sequence[int] = (),
    exhaustive_search: bool = False,
    workspace_size_MB: int = 32,
    fuse_alpha: float = 0.0,
) -> Array:
    """activation(conv2d + bias + residual). Unlike conv2d's, the filters have the layout of the images.

    The bias is a vector, or has rank 4 and that layout. `fuse_alpha` is the slope of leaky_relu.
    """
    images, filters = to_nchw(x, data_format), to_nchw(weights, data_format)
    sums = correlated(images, filters, strides, paddings, padding_algorithm, dilations, groups)
    by_channel = (1, len(filters), 1, 1)
    if bias.shape != (len(filters),) and to_nchw(bias, data_format).shape != by_channel:
        raise InvalidInput(f"Bias of shape {list(bias.shape)} is not one number for each filter")
    sums = from_nchw(sums + bias.astype(np.float64).reshape(by_channel), data_format)
    if residual is not None:
        sums = sums + _like(residual, sums.shape, x)
    result = _activated(sums.astype(x.dtype), activation, fuse_alpha)
    if split_channels:
        raise Unsupported("split_channels gives further outputs, which the reference lacks")
    return result


def _like(residual: Array, shape: tuple[int, ...], x: Array) -> Array:
    if residual.shape != shape or residual.dtype != x.dtype:
        raise InvalidInput(
            f"the residual must be {x.dtype}{list(shape)}, not {residual.dtype}{list(residual.shape)}"
        )
    return residual.astype(np.float64)


def _layer_norm_rule(outcome: Outcome) -> Iterator[Close]:
    """That of layer_norm, on a sum that has been rounded up to four times: see `_summed`."""
    given, attrs = outcome.inputs, outcome.attrs
    x, count = given["X"], given["X"].shape[-1]
    bias, scale, shift = (
        vector(given.get(slot), default, count)
        for slot, default in (("Bias", 0), ("LnScale", 1), ("LnBias", 0))
    )
    kept = _kept(attrs["dropout_rate"], attrs["is_test"], attrs["dropout_implementation"])
    rows = _summed(x, bias, kept, given["Residual"])
    errors = step_roundoff(x.dtype) * _summed(
        magnitudes(x), abs(bias), 4 * kept, magnitudes(given["Residual"])
    )
    slack = standardized_slack(rows, attrs["ln_epsilon"], scale, shift, x.dtype, errors)
    return arithmetic(outcome, ulps=1, slack=slack)


@operator(
    inputs=("X", "Residual", "Bias", "LnScale", "LnBias"),
    outputs=("Y",),
    weight_inputs=("Bias", "LnScale", "LnBias"),
    training_outputs=("BiasDropoutResidualOut", "DropoutMaskOut", "LnMean", "LnVariance"),
    dtypes=("float32", "float16", "float64"),
    rule=_layer_norm_rule,
)
def fused_bias_dropout_residual_layer_norm(
    x: Array,
    residual: Array,
    bias: Array | None = None,
    ln_scale: Array | None = None,
    ln_bias: Array | None = None,
    *,
    dropout_rate: float = 0.5,
    is_test: bool = False,
    dropout_fix_seed: bool = True,
    dropout_seed: int = 1,
    dropout_implementation: str = "downgrade_in_infer",
    ln_epsilon: float = 1e-5,
) -> Array:
    """layer_norm(dropout(x + bias) + residual), over the last axis."""
    if not x.ndim:
        raise InvalidInput("X must have an axis to normalise")
    count = x.shape[-1]
    addend, scale, shift = vector(bias, 0, count), vector(ln_scale, 1, count), vector(ln_bias, 0, count)
    residual = _like(residual, x.shape, x)
    rows = _summed(x, addend, _kept(dropout_rate, is_test, dropout_implementation), residual)
    result: Array = standardized(rows, float(np.float32(ln_epsilon)))[0] * scale + shift
    return result.astype(x.dtype)


def _kept(rate: float, is_test: bool, implementation: str) -> float:
    """What dropout multiplies by."""
    one = np.ones((), np.float32)
    return float(dropout(one, dropout_prob=rate, is_test=is_test, dropout_implementation=implementation))


def _summed(x: Array, bias: Array, factor: float, residual: Array) -> Array:
    """A kernel rounds the factor, the product and both sums. Only the last of those touches the residual."""
    return np.asarray((x.astype(np.float64) + bias) * factor + residual.astype(np.float64))

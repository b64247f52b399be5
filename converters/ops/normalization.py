import math

import numpy as np

from converters.context import Context
from converters.extents import product, shape_of
from converters.images import channels_first, with_channels
from converters.ops.reductions import reduce
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, widened
from converters.versions import Tensor
from reference.dtypes import Array
from reference.errors import Unsupported


@converter("batch_norm")
def batch_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, layout = inputs["X"], attrs["data_layout"]
    ctx.require(2 <= ctx.rank(x) <= 5, f"X must have rank 2 to 5, not {ctx.rank(x)}")
    ctx.require(layout in ("NCHW", "NHWC"), f"unknown data_layout {layout!r}")
    ctx.require("Mean" in inputs and "Variance" in inputs, "Mean and Variance are required")
    given = {slot: each.astype(np.float64) for slot, each in inputs.items() if slot != "X"}
    channels = given["Mean"].size
    ctx.require(
        all(each.shape == (channels,) for each in given.values()), "the parameters must be like vectors"
    )
    with np.errstate(all="ignore"):
        factor = given.get("Scale", 1) / np.sqrt(given["Variance"] + _epsilon(ctx, attrs, math.inf))
        shift = given.get("Bias", 0) - given["Mean"] * factor
    if not attrs["use_global_stats"] and (attrs["trainable_statistics"] or not attrs["is_test"]):
        raise Unsupported("training mode updates the statistics, and has no inference engine")

    def scaled(x: Tensor) -> Tensor:
        x, dtype = with_channels(ctx, x, channels), ctx.dtype(x)
        if not channels:  # Scale needs weights, and there is nothing to scale.
            return x
        sizes, missing_axes = ctx.sizes(x), 4 - ctx.rank(x)  # Scale takes images or volumes.
        if missing_axes > 0:
            x = with_channels(ctx, ctx.reshape(x, sizes + [1] * missing_axes), channels)
        weights = ctx.weights(shift, dtype), ctx.weights(factor, dtype), ctx.trt.Weights(ctx.data_type(dtype))
        result = ctx.network.add_scale_nd(x, ctx.trt.ScaleMode.CHANNEL, *weights, ctx.axis(1, x)).get_output(
            0
        )
        return ctx.reshape(result, sizes) if missing_axes > 0 else result

    return {"Y": channels_first(ctx, x, layout, scaled)}


@converter("affine_channel")
def affine_channel(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, layout = inputs["X"], attrs["data_layout"]
    ctx.require_dtype(x, "float32")
    ctx.require(layout in ("NCHW", "NHWC", "AnyLayout"), f"unknown data_layout {layout!r}")
    ctx.require(ctx.rank(x) >= 2, f"X must have rank 2 or more, not {ctx.rank(x)}")
    axis = ctx.axis(1 if layout == "NCHW" else -1, x)
    return {"Out": scaled_and_shifted(Term(ctx, x), axis, inputs["Scale"], inputs["Bias"]).tensor}


@converter("layer_norm")
def layer_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """TensorRT 8.5 has no Normalization layer. In fp16 the squares would overflow from 256 on."""
    x, epsilon = inputs["X"], _epsilon(ctx, attrs, 0.001)
    ctx.require_dtype(x, *FLOATS)
    ctx.require(0 < attrs["begin_norm_axis"] < ctx.rank(x), "begin_norm_axis must lie in [1, rank)")
    begin = ctx.axis(attrs["begin_norm_axis"], x)
    axes = list(range(begin, len(x.shape)))

    def formula(wide: Term) -> Term:
        result = standardized(wide, axes, epsilon)
        if "Scale" in inputs:
            result *= _spread(ctx, inputs, "Scale", begin)
        if "Bias" in inputs:
            result += _spread(ctx, inputs, "Bias", begin)
        return result

    return {"Y": widened(formula, Term(ctx, x)).tensor}


def standardized(x: Term, axes: list[int], epsilon: float) -> Term:
    def mean(term: Term) -> Term:
        return Term(x.ctx, reduce(x.ctx, term.tensor, "AVG", axes, keep_dim=True))

    centred = x - mean(x)
    return centred / (mean(centred * centred) + epsilon).unary("SQRT")


def by_channel(x: Term, axis: int, values: Array) -> Term:
    """A parameter with a number for each channel, which broadcasts against `x`."""
    x.ctx.require(values.ndim == 1, f"a parameter must have rank 1, not {values.ndim}")
    shape_of(x.ctx, x.tensor)[axis].require_equal(values.size, f"a parameter is for {values.size} channels")
    sizes = [values.size if each == axis else 1 for each in range(len(x.tensor.shape))]
    return Term(x.ctx, x.ctx.constant(values.reshape(sizes), x.dtype))


def scaled_and_shifted(x: Term, axis: int, scale: Array | None, bias: Array | None) -> Term:
    scaled = x if scale is None else x * by_channel(x, axis, scale)
    return scaled if bias is None else scaled + by_channel(x, axis, bias)


def _spread(ctx: Context, inputs: Inputs, slot: str, begin: int) -> Term:
    """A flat parameter, over the axes from `begin` on."""
    values, covered = inputs[slot], shape_of(ctx, inputs["X"])[begin:]
    ctx.require(values.ndim == 1, f"{slot} must have rank 1")
    product(ctx, covered).require_equal(values.size, f"{slot} must cover the normalised axes")
    sizes = [1] * begin + [each.size for each in covered]
    return Term(ctx, ctx.reshape(ctx.constant(values, "float32"), sizes))


def _epsilon(ctx: Context, attrs: Attrs, limit: float) -> float:
    epsilon = float(np.float32(attrs["epsilon"]))
    ctx.require(0 <= epsilon <= float(np.float32(limit)), f"epsilon must lie in [0, {limit}], not {epsilon}")
    return epsilon

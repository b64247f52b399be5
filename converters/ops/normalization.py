import math

import numpy as np

from converters.context import Context
from converters.extents import product, shape_of
from converters.images import channels_first, with_channels
from converters.ops.reductions import reduce
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, widened
from converters.versions import Tensor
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


@converter("layer_norm")
def layer_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """TensorRT 8.5 has no Normalization layer. In fp16 the squares would overflow from 256 on."""
    x, epsilon = inputs["X"], _epsilon(ctx, attrs, 0.001)
    ctx.require_dtype(x, *FLOATS)
    ctx.require(0 < attrs["begin_norm_axis"] < ctx.rank(x), "begin_norm_axis must lie in [1, rank)")
    begin = ctx.axis(attrs["begin_norm_axis"], x)
    axes = list(range(begin, len(x.shape)))

    def mean(term: Term) -> Term:
        return Term(ctx, reduce(ctx, term.tensor, "AVG", axes, keep_dim=True))

    def formula(wide: Term) -> Term:
        centred = wide - mean(wide)
        result = centred / (mean(centred * centred) + epsilon).unary("SQRT")
        if "Scale" in inputs:
            result *= _spread(ctx, inputs, "Scale", begin)
        if "Bias" in inputs:
            result += _spread(ctx, inputs, "Bias", begin)
        return result

    return {"Y": widened(formula, Term(ctx, x)).tensor}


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

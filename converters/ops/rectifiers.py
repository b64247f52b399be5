import math

from converters.context import Context
from converters.extents import shape_of
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, applied
from converters.unary import unary_op
from converters.versions import Tensor


def _thresholded_relu(x: Term, attrs: Attrs) -> Term:
    kept = x.activation("THRESHOLDED_RELU", alpha=attrs["threshold"])
    if not attrs["value"]:
        return kept
    is_cut: Term = 1 - (x - attrs["threshold"]).is_positive()
    return kept + is_cut * float(attrs["value"]) + x.nan_or_zero()


unary_op("thresholded_relu", _thresholded_relu, in_fp32=True)


def _shape_of_slopes(ctx: Context, inputs: Inputs, attrs: Attrs) -> list[int]:
    """As they broadcast against X, without an implicit batch axis."""
    x, alpha, mode = inputs["X"], inputs["Alpha"], attrs["mode"]
    ctx.require(mode in ("all", "channel", "element"), f"unknown mode {mode!r}")
    counts = {}
    if mode == "channel":
        ctx.require(ctx.rank(x) >= 2, "mode channel needs rank 2 or more")
        ctx.require(attrs["data_format"] in ("NCHW", "NHWC"), f"unknown data_format {attrs['data_format']!r}")
        counts[ctx.axis(1 if attrs["data_format"] == "NCHW" else -1, x)] = alpha.size
    if mode == "element":
        ctx.require(0 < ctx.rank(x) == alpha.ndim, "mode element needs X and Alpha of one rank above 0")
        axes = [ctx.axis(axis, x) for axis in range(1, alpha.ndim)]
        # Paddle asks only for the right number of slopes, so X's own sizes come first.
        sizes = [x.shape[axis] for axis in axes]
        counts = dict(zip(axes, alpha.shape[1:] if -1 in sizes else sizes, strict=True))
    for axis, count in counts.items():
        shape_of(ctx, x)[axis].require_equal(count, f"the slopes are for a size of {count}")
    return [counts.get(axis, 1) for axis in range(len(x.shape))]


@converter("prelu")
def prelu(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    dtype, alpha = ctx.require_dtype(inputs["X"], *FLOATS), inputs["Alpha"]
    ctx.require(alpha.dtype.name == dtype, f"Alpha must be {dtype} like X, not {alpha.dtype}")
    shape = _shape_of_slopes(ctx, inputs, attrs) or [1]
    slopes = alpha[:1] if attrs["mode"] == "element" else alpha
    ctx.require(slopes.size == math.prod(shape), f"{math.prod(shape)} slopes are needed, not {slopes.size}")

    def formula(x: Term) -> Term:
        if not slopes.size:  # A constant needs weights, and there is nothing to scale.
            return x
        layer = ctx.network.add_parametric_relu(x.tensor, ctx.constant(slopes.reshape(shape), dtype))
        # Like LEAKY_RELU, the layer may leave a subnormal unscaled.
        return Term(ctx, layer.get_output(0)).flushed()

    return applied(ctx, formula, inputs["X"])

import numpy as np

from converters.context import Context
from converters.extents import shape_of
from converters.images import without_bf16
from converters.ops.conv2d import conv2d
from converters.ops.normalization import by_channel, scaled_and_shifted, standardized
from converters.registry import Attrs, Inputs, built_in_converter, converter
from converters.terms import Term, widened
from converters.versions import Tensor
from reference.errors import Unsupported

_ACTIVATIONS = {name: name for name in ("relu", "relu6", "leaky_relu", "sigmoid", "tanh")} | {"swish": "silu"}


@converter("fused_conv2d_add_act")
def fused_conv2d_add_act(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, filters, bias, activation = inputs["Input"], inputs["Filter"], inputs["Bias"], attrs["activation"]
    ctx.require(activation in ("identity", *_ACTIVATIONS), f"unknown activation {activation!r}")
    ctx.require(filters.ndim == 4, "Filter must have rank 4")
    ctx.require_dtype(x, filters.dtype.name)
    channel = 3 if attrs["data_format"] == "NHWC" else 1
    spread_out = tuple(len(filters) if axis == channel else 1 for axis in range(4))
    ctx.require(bias.shape in ((len(filters),), spread_out), "Bias must have one number for each filter")

    def summed(images: Tensor) -> Tensor:
        dtype = ctx.dtype(images)
        operands = {"Input": images, "Filter": np.moveaxis(filters, channel, 1).astype(dtype)}
        sums = Term(ctx, conv2d(ctx, operands, attrs)["Output"])
        sums += by_channel(sums, ctx.axis(channel, images), bias.ravel())
        if "ResidualData" in inputs:
            ctx.require_dtype(inputs["ResidualData"], filters.dtype.name)
            sums = _with_residual(sums, Term(ctx, inputs["ResidualData"]).cast(dtype))
        return sums.tensor

    result = without_bf16(ctx, x, summed)
    if attrs["split_channels"]:
        raise Unsupported("split_channels gives further outputs")
    if activation == "identity":
        return {"Output": result}
    settings = {"alpha": attrs["fuse_alpha"], "threshold": 6.0}
    return {"Output": built_in_converter(_ACTIVATIONS[activation])(ctx, {"X": result}, settings)["Out"]}


@converter("fused_bias_dropout_residual_layer_norm")
def fused_bias_dropout_residual_layer_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, rate, implementation = inputs["X"], np.float32(attrs["dropout_rate"]), attrs["dropout_implementation"]
    ctx.require_dtype(inputs["Residual"], ctx.require_dtype(x, "float32", "float16"))
    ctx.require(ctx.rank(x) > 0, "X must have an axis to normalise")
    ctx.require(bool(0 <= rate <= 1), f"dropout_rate {rate} is outside [0, 1]")
    ctx.require(
        implementation in ("downgrade_in_infer", "upscale_in_train"),
        f"unknown dropout_implementation {implementation!r}",
    )
    if not attrs["is_test"]:
        raise Unsupported("training mode (is_test=false) is random")
    ctx.require_visible(last := ctx.axis(-1, x))

    def formula(wide: Term, residual: Term) -> Term:
        wide = scaled_and_shifted(wide, last, None, inputs.get("Bias"))
        if implementation == "downgrade_in_infer" and rate:
            wide *= float(1 - rate)
        standard = standardized(
            _with_residual(wide, residual), [last], float(np.float32(attrs["ln_epsilon"]))
        )
        return scaled_and_shifted(standard, last, inputs.get("LnScale"), inputs.get("LnBias"))

    return {"Y": widened(formula, Term(ctx, x), Term(ctx, inputs["Residual"])).tensor}


def _with_residual(x: Term, residual: Term) -> Term:
    """ElementWise would broadcast it, and Paddle's kernels do not."""
    ctx, message = x.ctx, "the residual must have the shape of the output"
    sizes, others = shape_of(ctx, x.tensor), shape_of(ctx, residual.tensor)
    ctx.require(len(sizes) == len(others), message)
    for size, other in zip(sizes, others, strict=True):
        size.require_equal(other, message)
    return x + residual

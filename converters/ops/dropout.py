import numpy as np

from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, applied
from converters.versions import Tensor
from reference.errors import InvalidInput, Unsupported


@converter("dropout")
def dropout(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, implementation = inputs["X"], attrs["dropout_implementation"]
    ctx.require_dtype(x, *FLOATS)
    probability = np.float32(attrs["dropout_prob"])
    if not 0 <= probability <= 1:
        raise InvalidInput(f"dropout_prob must lie in [0, 1], not {probability}")
    if implementation not in ("downgrade_in_infer", "upscale_in_train"):
        raise InvalidInput(f"unknown dropout_implementation {implementation!r}")
    if not attrs["is_test"]:
        raise Unsupported("training mode (is_test=false) has no inference engine")
    if implementation == "upscale_in_train":
        return {"Out": ctx.network.add_shuffle(x).get_output(0)}
    if probability == 1:  # TensorRT may fold a factor of 0, which keeps NaN in Paddle.
        return applied(ctx, Term.nan_unless_finite, x)
    return {"Out": scale(ctx, x, float(np.float32(1) - probability))}


def scale(ctx: Context, x: Tensor, factor: float) -> Tensor:
    dtype = ctx.dtype(x)
    # Python cannot read bf16 weights back, and TensorRT 8 drops an fp16 Scale whose factor is near 1.
    is_dropped = dtype == "float16" and 0.99 < factor < 1
    if dtype == "bfloat16" or is_dropped:  # The bound allows for the unrounded factor.
        ctx.needs_fp32 = True
        return ctx.cast(scale(ctx, ctx.cast(x, "float32"), factor), dtype)
    sizes = ctx.sizes(x)
    missing_axes = 4 - ctx.rank(x)  # TensorRT 8 documents Scale for rank 4 and above.
    if missing_axes > 0:
        x = ctx.unrounded(ctx.reshape(x, [1] * missing_axes + sizes))
    unset = ctx.trt.Weights(ctx.data_type(dtype))
    layer = ctx.network.add_scale(x, ctx.trt.ScaleMode.UNIFORM, unset, ctx.weights(factor, dtype), unset)
    scaled = layer.get_output(0)
    return ctx.unrounded(ctx.reshape(scaled, sizes)) if missing_axes > 0 else scaled

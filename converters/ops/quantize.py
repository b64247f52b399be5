from collections.abc import Callable

from converters.context import Context
from converters.extents import shape_of
from converters.quantizing import Quantizer
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term, applied
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("quantize_linear")
def quantize_linear(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    ctx.require_dtype(inputs["X"], inputs["Scale"].dtype.name)
    if not attrs["is_test"]:
        raise Unsupported("training mode (is_test=false) finds a scale of its own")
    return _converted(ctx, inputs, attrs, Quantizer.levels)


@converter("dequantize_linear")
def dequantize_linear(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return _converted(ctx, inputs, attrs, Quantizer.dequantized)


def _converted(
    ctx: Context, inputs: Inputs, attrs: Attrs, formula: Callable[[Quantizer, Term], Term]
) -> dict[str, Tensor]:
    x, scale, axis = inputs["X"], inputs["Scale"].ravel(), attrs["quant_axis"]
    ctx.require_dtype(x, "float32", "float16")
    ctx.require(scale.dtype.kind == "f" and scale.size > 0, "Scale must hold a float")
    ctx.require(axis in (-1, 0, 1) and axis < ctx.rank(x), f"quant_axis cannot be {axis}")
    ctx.require(1 <= attrs["bit_length"] <= 16, "bit_length must be from 1 to 16")
    ctx.require(attrs["round_type"] in (0, 1), "round_type must be 0 or 1")
    if axis < 0:
        scale, axis = scale[:1], 0
    else:
        ctx.require_visible(axis := ctx.axis(axis, x))
        shape_of(ctx, x)[axis].require_equal(scale.size, f"Scale is for {scale.size} channels")
    if attrs["only_observer"]:
        return {"Y": x}
    quantizer = Quantizer(ctx, scale, axis, attrs["qmax"], attrs["round_type"] == 1)
    ctx.needs_fp32 = True
    result = applied(ctx, lambda each: formula(quantizer, each.cast("float32")).cast(scale.dtype.name), x)
    return {"Y": result["Out"]}

from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor
from reference.dtypes import DTYPE_CODES, FOREIGN_DTYPE_CODES
from reference.errors import Unsupported


@converter("cast")
def cast(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, names = inputs["X"], DTYPE_CODES | FOREIGN_DTYPE_CODES
    ctx.require(attrs["out_dtype"] in names, f"out_dtype {attrs['out_dtype']} is not the number of a dtype")
    source, target = ctx.dtype(x), names[attrs["out_dtype"]]
    if ctx.implicit_batch and "bool" in (source, target):
        raise Unsupported("implicit batch has no kernels for bool")
    if target == "bool" and source != "bool":
        # TensorRT does not say what a Cast makes of NaN, which is true in Paddle.
        is_zero = ctx.elementwise("EQUAL", x, ctx.scalar_like(0, x))
        return {"Out": ctx.network.add_unary(is_zero, ctx.trt.UnaryOperation.NOT).get_output(0)}
    if target in ("float16", "bfloat16") and source != target:
        x = ctx.cast(x, "float32")  # As in Paddle, where an integer is rounded twice.
    return {"Out": ctx.cast(x, target)}

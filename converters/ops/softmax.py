from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS
from converters.versions import Tensor


@converter("softmax")
def softmax(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    ctx.require_dtype(x, *FLOATS)
    axis = ctx.axis(attrs["axis"], x)
    ctx.require_visible(axis)
    if not ctx.rank(x):
        return {"Out": ctx.typed_constant(1, ctx.dtype(x))}  # Also for NaN.
    if ctx.rank(x) == 1:  # SoftMax needs two axes.
        sizes = ctx.sizes(x)
        return {"Out": ctx.reshape(_along(ctx, ctx.reshape(x, [1, *sizes]), 1), sizes)}
    return {"Out": _along(ctx, x, axis)}


def _along(ctx: Context, x: Tensor, axis: int) -> Tensor:
    layer = ctx.network.add_softmax(x)
    layer.axes = 1 << axis
    return layer.get_output(0)

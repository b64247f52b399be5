from converters.context import Context
from converters.extents import product, shape_of
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor


@converter("shape")
def shape(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": ctx.cast(shape64(ctx, inputs, attrs)["Out"], "int32")}


@converter("shape64")
def shape64(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": ctx.network.add_shape(_whole(ctx, inputs)).get_output(0)}


@converter("size")
def size(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Not a Reduce, which in TensorRT 8 rounds integers as floats."""
    count = product(ctx, shape_of(ctx, _whole(ctx, inputs)))
    return {"Out": ctx.reshape(ctx.pack([count.size]), [])}


def _whole(ctx: Context, inputs: Inputs) -> Tensor:
    ctx.require_visible(ctx.axis(0, inputs["Input"]))
    return inputs["Input"]

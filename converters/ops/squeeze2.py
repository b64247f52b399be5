from converters.context import Context
from converters.moving import require_shuffle
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("squeeze2")
def squeeze2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    listed = {ctx.axis(axis, x) for axis in attrs["axes"] or range(ctx.rank(x))}
    ctx.require_visible(min(listed, default=0))
    require_shuffle(ctx, x)
    smallest, largest = (shape[ctx.implicit_batch :] for shape in ctx.shape_ranges["X"])
    kept = []
    for axis, size in enumerate(ctx.sizes(x)):
        if axis not in listed or not smallest[axis] <= 1 <= largest[axis]:
            kept.append(size)
        elif smallest[axis] != largest[axis]:
            raise Unsupported(f"an engine has one output rank, but axis {axis} is only sometimes 1")
    return {"Out": ctx.reshape(x, kept)}

from converters.context import Context
from converters.extents import Extent, product, shape_of
from converters.moving import reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS
from converters.versions import Tensor


@converter("meshgrid")
def meshgrid(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    vectors = inputs["X"]
    ctx.require(len(vectors) <= 6, "there may be 6 inputs at most")
    for vector in vectors:
        ctx.require_dtype(vector, ctx.require_dtype(vectors[0], *NUMBERS))
        ctx.require(ctx.rank(vector) <= 1, f"{vector.name} must have rank 0 or 1")
    if len(vectors) == 1 and ctx.rank(vectors[0]):
        return {"Out": vectors}
    ctx.require_visible(ctx.axis(0, vectors[0]))
    shape, grids = [product(ctx, shape_of(ctx, each)) for each in vectors], []
    for own, vector in enumerate(vectors):
        thin = [size if axis == own else Extent(ctx, 1) for axis, size in enumerate(shape)]
        line = ctx.unrounded(reshaped(ctx, vector, thin))
        grids.append(ctx.unrounded(window(ctx, line, shape, {}, mode="WRAP")))
    return {"Out": grids}

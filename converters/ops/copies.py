from converters.context import Context
from converters.extents import MAX_RANK, Extent, extents, shape_of
from converters.moving import require_shuffle, reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.spreading import broadcast_to
from converters.terms import NUMBERS
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("assign")
@converter("share_data")
def identity(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    if ctx.implicit_batch and ctx.dtype(inputs["X"]) == "bool":
        raise Unsupported("implicit batch has no kernels for bool")
    return {"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}


@converter("expand_as_v2")
def expand_as_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, target = inputs["X"], list(attrs["target_shape"])
    ctx.require_dtype(x, *NUMBERS, "bool")
    if "Y" in inputs:
        shape = shape_of(ctx, inputs["Y"])
    else:
        ctx.require(min(target, default=0) >= 0, "with no Y, target_shape must not be negative")
        shape = extents(ctx, target[ctx.implicit_batch :])
    rank = ctx.rank(inputs["Y"]) if "Y" in inputs else len(target)
    ctx.require(ctx.rank(x) <= rank <= MAX_RANK, f"the shape needs from as many axes as X to {MAX_RANK}")
    if ctx.implicit_batch:
        batches = {each[0] for each in ctx.shape_ranges["X"]}
        if rank > ctx.rank(x) or not ("Y" in inputs or batches == {target[0]}):
            raise Unsupported("implicit batch hides axis 0 from the layers, and this shape may change it")
    require_shuffle(ctx, x)
    return {"Out": broadcast_to(ctx, x, shape, "X")}


@converter("unbind")
def unbind(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    ctx.require_dtype(x, *NUMBERS, "bool")
    ctx.require(ctx.rank(x) > 0, "a 0-D tensor has no axis to cut")
    ctx.require_visible(axis := ctx.axis(attrs["axis"], x))
    count, most = (each[attrs["axis"]] for each in ctx.shape_ranges["X"])
    if not 0 < count == most:
        raise Unsupported("an engine has a fixed number of outputs, and at least one")
    shape = shape_of(ctx, x)
    before, after = shape[:axis], shape[axis + 1 :]
    thin = [*before, Extent(ctx, 1), *after]
    slices = (ctx.unrounded(window(ctx, x, thin, {axis: Extent(ctx, place)})) for place in range(count))
    return {"Out": [ctx.unrounded(reshaped(ctx, each, before + after)) for each in slices]}

from converters.context import Context
from converters.extents import Extent, extents, overridden, product, shape_of
from converters.moving import reshaped
from converters.registry import Attrs, Inputs, converter
from converters.spreading import coincide, positions
from converters.terms import Term
from converters.versions import Tensor
from reference.dtypes import CODE_OF
from reference.errors import Unsupported


@converter("one_hot_v2")
def one_hot_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """By arithmetic, since implicit batch has no OneHot layer."""
    x = inputs["X"]
    ctx.require_dtype(x, "int32", "int64")
    depth, *others = overridden(ctx, inputs, ["depth_tensor"], [attrs["depth"]])
    ctx.require(not others, "depth_tensor must hold one number")
    shape = shape_of(ctx, x)
    (depth + product(ctx, shape).is_zero()).require_above(0, "depth leaves no index valid")
    if attrs["dtype"] != CODE_OF["float32"]:
        raise Unsupported("Paddle 3's one_hot gives only float32")
    (deepest,) = ctx.value_ranges["depth_tensor"][1] if "depth_tensor" in inputs else [attrs["depth"]]
    classes = reshaped(ctx, positions(ctx, depth, deepest).tensor, [*extents(ctx, [1] * len(shape)), depth])
    indices = reshaped(ctx, ctx.cast(x, "int32"), [*shape, Extent(ctx, 1)])
    return {"Out": coincide(Term(ctx, indices), Term(ctx, classes)).cast("float32").tensor}

from converters.context import Context
from converters.extents import shape_of
from converters.registry import Attrs, Inputs, built_in_converter, converter
from converters.terms import FLOATS
from converters.versions import Tensor


@converter("bmm")
def bmm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, y = inputs["X"], inputs["Y"]
    ctx.require_dtype(x, *FLOATS)
    ctx.require(ctx.rank(x) == ctx.rank(y) == 3, "X and Y must have rank 3")
    if not ctx.implicit_batch:  # MatrixMultiply would broadcast.
        shape_of(ctx, x)[0].require_equal(shape_of(ctx, y)[0], "X and Y must hold as many matrices")
    return dict(built_in_converter("matmul_v2")(ctx, inputs, {"trans_x": False, "trans_y": False}))

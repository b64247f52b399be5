import math

from converters.context import Context
from converters.extents import Extent, shape_of
from converters.moving import filled
from converters.ops.reductions import accumulator, reduce
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, applied
from converters.versions import Tensor


@converter("p_norm")
def p_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, order, axis = inputs["X"], attrs["porder"], ctx.axis(attrs["axis"], inputs["X"])
    dtype = ctx.require_dtype(x, *FLOATS)
    axes = [ctx.axis(each, x) for each in range(ctx.rank(x))] if attrs["asvector"] else [axis][: ctx.rank(x)]
    ctx.require_visible(min(axes, default=0))
    if order < 0 or math.isinf(order):
        x = _never_empty(ctx, x, axes)
    axes = axes or [0]  # A 0-D tensor is made a vector.

    def folded(terms: Term, operation: str = "SUM") -> Term:
        return Term(ctx, reduce(ctx, terms.tensor, operation, axes, keep_dim=True))

    def norm(x: Term) -> Term:
        if order == 0:  # NaN counts.
            return folded((0 - (0 - abs(x)).at_least(-1)).is_positive())
        if order == 1:
            return folded(abs(x))
        if order == 2:
            return folded(x * x).unary("SQRT")
        if math.isinf(order):  # MAX and MIN drop NaN, and a sum keeps it.
            return folded(abs(x), "MAX" if order > 0 else "MIN") + folded(x.nan_or_zero())
        return folded(abs(x).binary("POW", order)).binary("POW", 1 / order)

    result = ctx.cast(applied(ctx, norm, accumulator(ctx, x))["Out"], dtype)
    if attrs["keepdim"] or not len(x.shape):
        return {"Out": result}
    return {"Out": ctx.reshape(result, [size for each, size in enumerate(ctx.sizes(x)) if each not in axes])}


def _never_empty(ctx: Context, x: Tensor, axes: list[int]) -> Tensor:
    """The norm of nothing is 0 at any order, as that of one 0 is."""
    smallest = ctx.shape_ranges["X"][0][ctx.implicit_batch :]
    if not (starts := {axis: Extent(ctx, 0) for axis in axes if not smallest[axis]}):
        return x
    shape = [size.at_least(1) if axis in starts else size for axis, size in enumerate(shape_of(ctx, x))]
    return filled(ctx, x, shape, starts, 0)

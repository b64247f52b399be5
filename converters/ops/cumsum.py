import math

from converters.context import Context
from converters.extents import Extent, product, shape_of
from converters.moving import filled, reshaped
from converters.ops.reductions import accumulator
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS
from converters.versions import Tensor


@converter("cumsum")
def cumsum(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Each step adds a shifted copy, which doubles the terms that an element holds.

    A product with a triangle of ones would take no integers, and would spread NaN and infinity backward.
    """
    x = inputs["X"]
    dtype = ctx.require_dtype(x, *NUMBERS)
    largest = ctx.shape_ranges["X"][1][ctx.implicit_batch :]
    is_scalar = not ctx.rank(x) and not attrs["flatten"]
    if attrs["flatten"] or is_scalar:
        ctx.require_visible(ctx.axis(0, x))
        x, largest = reshaped(ctx, x, [product(ctx, shape_of(ctx, x))]), (math.prod(largest),)
    axis = ctx.axis(attrs["axis"], x)
    ctx.require_visible(axis)

    sums, sizes, direction = accumulator(ctx, x), shape_of(ctx, x), -1 if attrs["reverse"] else 1
    if attrs["exclusive"]:
        sums = _shifted(ctx, sums, sizes, axis, direction)
    for step in range(max(largest[axis] - 1, 0).bit_length()):
        sums = ctx.elementwise("SUM", sums, _shifted(ctx, sums, sizes, axis, direction << step))
    return {"Out": ctx.cast(ctx.reshape(sums, []) if is_scalar else sums, dtype)}


def _shifted(ctx: Context, x: Tensor, sizes: list[Extent], axis: int, distance: int) -> Tensor:
    """`x` moved toward the end of an axis, with zeros in the gap."""
    return filled(ctx, x, sizes, {axis: Extent(ctx, -distance)}, 0)

import math

import numpy as np

from converters.context import Context, Size
from converters.moving import joined
from converters.ops.reductions import accumulator, volume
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
        x, largest = ctx.reshape(x, [volume(ctx, ctx.sizes(x))]), (math.prod(largest),)
    axis = ctx.axis(attrs["axis"], x)
    ctx.require_visible(axis)

    sums, sizes, direction = accumulator(ctx, x), ctx.sizes(x), -1 if attrs["reverse"] else 1
    if attrs["exclusive"]:
        sums = _shifted(ctx, sums, sizes, axis, direction)
    for step in range(max(largest[axis] - 1, 0).bit_length()):
        sums = ctx.elementwise("SUM", sums, _shifted(ctx, sums, sizes, axis, direction << step))
    return {"Out": ctx.cast(ctx.reshape(sums, []) if is_scalar else sums, dtype)}


def _shifted(ctx: Context, x: Tensor, sizes: list[Size], axis: int, distance: int) -> Tensor:
    """`x` moved toward the end of an axis, with zeros in the gap."""
    starts = [-distance if each == axis else 0 for each in range(len(sizes))]
    if not ctx.implicit_batch:
        layer = ctx.slice(x, starts, sizes)
        layer.mode = ctx.trt.SampleMode.FILL
        return layer.get_output(0)
    # Here Slice takes no fill value.
    gap = np.zeros([abs(distance) if each == axis else size for each, size in enumerate(sizes)])
    zeros = ctx.constant(gap, ctx.dtype(x))
    padded = joined(ctx, [zeros, x] if distance > 0 else [x, zeros], axis)
    return ctx.slice(padded, [max(start, 0) for start in starts], sizes).get_output(0)

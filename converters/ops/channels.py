from fractions import Fraction
from typing import Any

import numpy as np

from converters.context import Context
from converters.extents import MAX_SIZE, Extent, shape_of
from converters.moving import filled, joined, reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("shuffle_channel")
def shuffle_channel(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, group = inputs["X"], attrs["group"]
    ctx.require_dtype(x, "float32")
    ctx.require(ctx.rank(x) == 4, "the rank must be 4")
    ctx.require(group > 0, "group must be above 0")
    *batch, channels, height, width = shape = shape_of(ctx, x)
    (channels % group).require_equal(0, "group must divide the channels")
    groups = reshaped(ctx, x, [*batch, Extent(ctx, group), channels // group, height * width])
    order = [1, 0, 2] if ctx.implicit_batch else [0, 2, 1, 3]
    return {"Out": reshaped(ctx, ctx.transpose(groups, order), shape)}


@converter("temporal_shift")
def temporal_shift(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, length, layout = inputs["X"], attrs["seg_num"], attrs["data_format"]
    ratio = np.float32(attrs["shift_ratio"])
    ctx.require_dtype(x, *FLOATS)
    ctx.require(ctx.rank(x) == 4, "the rank must be 4")
    ctx.require(layout in ("NCHW", "NHWC"), f"unknown data_format {layout!r}")
    ctx.require(bool(0 < ratio < 0.5), "shift_ratio must lie between 0 and 0.5")
    ctx.require(length > 0, "seg_num must be above 0")
    if ctx.implicit_batch and length > 1:
        raise Unsupported("implicit batch hides axis 0 from the layers, and the frames lie along it")
    own = shape_of(ctx, x)
    for frames in own[:-3]:
        (frames % length).require_equal(0, "seg_num must divide the batch")
    shape = [*(frames // length for frames in own[:-3]), Extent(ctx, length), *own[-3:]]
    clips, time_axis = reshaped(ctx, x, shape), len(shape) - 4
    axis = time_axis + layout.index("C")
    low, high = (each[layout.index("C")] for each in ctx.shape_ranges["X"])
    ends = [*(_share(shape[axis], low, high, each) for each in (ratio, ratio + ratio)), shape[axis]]
    parts = []
    for start, end, shift in zip([Extent(ctx, 0), *ends[:-1]], ends, (-1, 1, 0), strict=True):
        sizes = [*shape[:axis], end - start, *shape[axis + 1 :]]
        if not shift:
            parts.append(window(ctx, clips, sizes, {axis: start}))
        elif not sizes[axis].is_always(0):
            parts.append(filled(ctx, clips, sizes, {time_axis: Extent(ctx, shift), axis: start}, 0))
    return {"Out": reshaped(ctx, joined(ctx, list(map(ctx.unrounded, parts)), axis), own)}


def _share(channels: Extent, low: int, high: int, ratio: Any) -> Extent:
    """Paddle's product in float32, rounded down. Shapes are integers, so a fraction stands for the ratio."""
    counts = np.arange(low, high + 1)
    wanted = (counts.astype(np.float32) * ratio).astype(np.int64)
    if wanted[0] == wanted[-1]:
        return Extent(channels.ctx, int(wanted[0]))
    steepest = np.argmax(wanted / np.maximum(counts, 1))
    above, below = Fraction(int(wanted[steepest]), int(counts[steepest])).as_integer_ratio()
    if high * above > MAX_SIZE or (counts * above // below != wanted).any():
        raise Unsupported("no fraction of int32 gives shift_ratio's share of every count of channels")
    return channels * above // below

"""The samples of a bin form a grid, so the op is two matrix products: one down, and one across."""

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.indexing import counting, membership, numbers, product_of, reduce, reshape, table, transpose
from converters.moving import window
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor
from reference.errors import Unsupported

_SAMPLES_NEARBY = 5
"""Adaptive samples are over half a pixel apart, so at most four reach one pixel. One more is for rounding."""


@converter("roi_align")
def roi_align(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, boxes, bins = inputs["X"], inputs["ROIs"], (attrs["pooled_height"], attrs["pooled_width"])
    for each in (x, boxes):
        ctx.require_dtype(each, "float32")
    ctx.require((ctx.rank(x), ctx.rank(boxes)) == (4, 2), "X must have rank 4, and ROIs rank 2")
    ctx.require(min(*bins, attrs["spatial_scale"]) > 0, "the pooled sizes and spatial_scale must be positive")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch cannot give each box its image")
    ctx.needs_fp32 = True
    (batch, channels, height, width), (count, coordinates) = shape_of(ctx, x), shape_of(ctx, boxes)
    coordinates.require_equal(4, "a box has 4 coordinates")
    is_own = membership(ctx, inputs["RoisNum"], count, ctx.shape_ranges["ROIs"][1][0])
    shape_of(ctx, inputs["RoisNum"])[0].require_equal(batch, "RoisNum must have a count for each image")

    corners = (Term(ctx, boxes) * attrs["spatial_scale"] - attrs["aligned"] / 2).tensor
    one, largest = Extent(ctx, 1), ctx.shape_ranges["X"][1]
    left, top, right, bottom = (
        reshape(Term(ctx, window(ctx, corners, [count, one], {1: column})), count, 1, 1, 1)
        for column in extents(ctx, range(4))
    )
    down = _weights(top, bottom - top, bins[0], height, largest[2], attrs)
    across = _weights(left, right - left, bins[1], width, largest[3], attrs)
    down = reshape(down, count, bins[0], 1, height) * reshape(transpose(is_own, 1, 0), count, 1, batch, 1)
    rows = reshape(transpose(Term(ctx, x), 0, 2, 1, 3), batch * height, channels * width)
    rows = product_of(reshape(down, count * bins[0], batch * height), rows)
    pooled = product_of(reshape(rows, count, channels * bins[0], width), transpose(across, 0, 2, 1))
    return {"Out": transpose(reshape(pooled, count, bins[0], channels, bins[1]), 0, 2, 1, 3).tensor}


def _weights(starts: Term, lengths: Term, bins: int, size: Extent, largest: int, attrs: Attrs) -> Term:
    """[boxes, bins, pixels], as a sum over the samples on a further axis."""
    ctx, ratio = starts.ctx, attrs["sampling_ratio"]
    lengths = lengths if attrs["aligned"] else lengths.binary("MAX", 1)
    spans, pixels, end = lengths / bins, counting(size, largest, 3, 4), numbers(ctx, [size], 4)
    starts = starts + spans * table(ctx, range(bins), 1, 4)
    if ratio > 0:
        counts = divisors = lengths.like(ratio)
        samples = table(ctx, range(ratio), 2, 4)
    else:
        nearest = spans.unary("ROUND")  # Not CEIL: a fast division may overshoot a whole number.
        counts = lengths.binary("GREATER", nearest * bins).select(nearest + 1, nearest)
        divisors = counts.binary("MAX", 1)
        firsts = ((pixels - 1 - starts) / (spans / divisors).binary("MAX", 0.5) - 0.5).unary("FLOOR")
        samples = firsts.binary("MAX", 0) + table(ctx, range(_SAMPLES_NEARBY), 2, 4)
    positions = starts + (samples + 0.5) * (spans / divisors)
    is_outside = positions.binary("LESS", -1).binary("OR", positions.binary("GREATER", end))
    nearness = (1 - abs(positions.clamp(0, end - 1) - pixels)).binary("MAX", 0)
    weights = nearness * (counts - samples).clamp(0, 1) / divisors
    return reduce(is_outside.select(weights.like(0), weights), "SUM", 2)

"""Reading an image between its pixels, with layers that implicit batch has too."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from converters.extents import product, shape_of
from converters.indexing import counting, numbers, reduce, reshape, take, transpose
from converters.terms import Term
from reference.errors import Unsupported


def sampled(x: Term, positions: Term, largest: Sequence[int], nearest: bool = False) -> Term:
    """[images, channels, points], from x and positions of [images, points, axes]. Outside is 0.

    `largest` is the largest shape that x may have.
    """
    ctx = x.ctx
    images, channels, *sizes = shape_of(ctx, x.tensor)
    if math.prod(largest[2:]) > 2**24:
        raise Unsupported("a float cannot number more than 2^24 pixels")
    positions = reshape(positions, images, 1, ctx.sizes(positions.tensor)[1], len(sizes))
    if nearest:
        positions = places = positions.unary("ROUND")
    else:
        corners = np.reshape(list(itertools.product((0, 1), repeat=len(sizes))), (1, -1, 1, len(sizes)))
        places = positions.unary("FLOOR") + Term(ctx, ctx.constant(corners, "float32"))
    inside = places.clamp(0, numbers(ctx, [size - 1 for size in sizes], 4))
    weights = (1 - abs(positions - places) - abs(places - inside)).binary("MAX", 0)
    strides = numbers(ctx, [product(ctx, sizes[axis + 1 :]) for axis in range(len(sizes))], 4)
    area = product(ctx, sizes)
    starts = counting(images, largest[0], 0, 3, "int32") * numbers(ctx, [area], 3, "int32")
    pixels = reshape(transpose(x, 0, *range(2, 2 + len(sizes)), 1), images * area, channels)
    found = take(pixels, reduce(inside * strides, "SUM", 3).cast("int32") + starts)
    return transpose(reduce(found * reduce(weights, "PROD", 3, keep=True), "SUM", 1), 0, 2, 1)

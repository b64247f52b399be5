"""The Pooling layer gives no indices, so each window is also gathered into a row, for TopK to search."""

from typing import Any, NamedTuple

import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.images import profile_sizes, spatial_sizes
from converters.moving import reshaped, window
from converters.ops.pool2d import pool2d
from converters.ops.reductions import spread
from converters.ops.top_k import bare_top_k
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term
from converters.versions import Tensor

_AS_POOL2D = {
    "pooling_type": "max",
    "data_format": "NCHW",
    "padding_algorithm": "EXPLICIT",
    "exclusive": True,
}
_ON_ARRAYS = {"MIN": np.minimum, "MAX": np.maximum, "FLOOR_DIV": np.floor_divide}

Numbers = Any
"""An array where the image's size is known, and else an int32 Term. Implicit batch needs the array."""


class _Windows(NamedTuple):
    """Along one axis, with a row for each window."""

    taps: int
    pixels: Tensor
    """A short window repeats its last pixel, and an empty one has any."""
    first: Numbers
    has_pixels: Numbers
    """1 or 0."""


@converter("max_pool2d_with_index")
def max_pool2d_with_index(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    dtype = ctx.require_dtype(inputs["X"], *FLOATS)
    ctx.require(len(attrs["paddings"]) == 2, "paddings must hold 2 numbers")
    ctx.needs_fp32 = True  # fp16 would tie values that differ.
    x = ctx.cast(inputs["X"], "float32")
    maxima = pool2d(ctx, {"X": x}, {**attrs, **_AS_POOL2D})["Out"]
    is_empty = 0 in tuple(maxima.shape)
    mask = ctx.cast(maxima, "int32") if is_empty else _mask(ctx, x, attrs, spatial_sizes(ctx, maxima))
    return {"Out": ctx.cast(maxima, dtype), "Mask": mask}


def _mask(ctx: Context, x: Tensor, attrs: Attrs, counts: list[Extent]) -> Tensor:
    *outer, height, width = shape_of(ctx, x)
    rows, columns = (
        _windows(ctx, attrs, axis, size, counts[axis]) for axis, size in enumerate((height, width))
    )
    start = len(outer)
    patches = ctx.network.add_gather(x, columns.pixels, start + 1).get_output(0)
    patches = ctx.network.add_gather(patches, rows.pixels, start).get_output(0)
    patches = ctx.transpose(patches, [*range(start), start, start + 2, start + 1, start + 3])
    patches = reshaped(ctx, patches, [*outer, *counts, Extent(ctx, rows.taps * columns.taps)])
    # TopK gives a tie to the lowest index, so a repeated pixel never wins.
    tap = Term(ctx, reshaped(ctx, bare_top_k(ctx, patches, 1, largest=True)[1], [*outer, *counts]))

    def along(axis: int, numbers: Numbers) -> Term:
        sizes = [counts[axis] if each == start + axis else Extent(ctx, 1) for each in range(start + 2)]
        if isinstance(numbers, Term):
            return Term(ctx, reshaped(ctx, numbers.tensor, sizes))
        return Term(ctx, ctx.constant(numbers.reshape([each.size for each in sizes]), "int32"))

    down = tap.binary("FLOOR_DIV", columns.taps)
    row, column = down + along(0, rows.first), tap - down * columns.taps + along(1, columns.first)
    place = row * Term(ctx, spread(ctx, [width.size], row.tensor)) + column
    if any(attrs["paddings"]) or attrs["ceil_mode"]:  # Only then can a window miss the image.
        place = (place + 1) * along(0, rows.has_pixels) * along(1, columns.has_pixels) - 1
    return place.tensor


def _windows(ctx: Context, attrs: Attrs, axis: int, size: Extent, count: Extent) -> _Windows:
    sizes = profile_sizes(ctx, "X", "NCHW")[axis]
    width, stride, pad = (attrs[name][axis] for name in ("ksize", "strides", "paddings"))
    is_binned = attrs["adaptive"] != attrs["global_pooling"]
    if attrs["global_pooling"]:  # One bin, or with `adaptive` a window for each pixel.
        width, stride, pad = 1, 1, 0
    most = width if is_binned else (sizes[-1] + 2 * pad) // stride + 2
    place, length = _places(ctx, size, count, most)
    if is_binned:
        taps = min(sizes[-1], (sizes[-1] - 2) // width + 2)
        first = _apply("FLOOR_DIV", place * length, width)
        last = _apply("FLOOR_DIV", (place + 1) * length - 1, width)
    else:
        taps, start = min(sizes[-1], width), place * stride - pad
        first, last = _apply("MAX", start, 0), _apply("MIN", start + width, length) - 1
    steps = np.arange(taps).reshape(1, taps)
    reached = first + (Term(ctx, ctx.constant(steps, "int32")) if isinstance(first, Term) else steps)
    pixels = _apply("MAX", _apply("MIN", reached, last), 0)
    has_pixels = _apply("MAX", _apply("MIN", last - first + 1, 1), 0)
    indices = pixels.tensor if isinstance(pixels, Term) else ctx.constant(pixels, "int32")
    return _Windows(taps, indices, first, has_pixels)


def _places(ctx: Context, size: Extent, count: Extent, most: int) -> tuple[Numbers, Numbers]:
    """The number of each window, as a column, and the size of the axis."""
    if isinstance(size.size, int) and isinstance(count.size, int):
        return np.arange(count.size).reshape(-1, 1), size.size
    column = ctx.constant(np.arange(most).reshape(-1, 1), "int32")
    places = window(ctx, column, extents(ctx, [count.size, 1]), {})
    return Term(ctx, places), Term(ctx, spread(ctx, [size.size], places))


def _apply(operation: str, a: Numbers, b: Numbers) -> Numbers:
    return a.binary(operation, b) if isinstance(a, Term) else _ON_ARRAYS[operation](a, b)

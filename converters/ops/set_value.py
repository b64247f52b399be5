"""Gathers from the input and the value, joined. Implicit batch has no Scatter."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.moving import joined, require_shuffle, reshaped, window
from converters.ops.pad3d import fill_value
from converters.ops.slicing import clamped_range, range_numbers
from converters.registry import Attrs, Inputs, converter
from converters.spreading import as_vector, broadcast_to, coincide, positions
from converters.versions import Tensor
from reference.errors import Unsupported

_BATCH = -1


class _Range(NamedTuple):
    axis: int
    first: Extent
    step: Extent
    number: Extent
    longest: int
    """The largest size of the axis."""


@converter("set_value")
def set_value(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["Input"]
    if not ctx.rank(x):
        raise Unsupported("Paddle sets a 0-D tensor only to a number, and only in float32")
    ctx.require(ctx.rank(x) <= 6, "the rank may be 6 at most")
    ctx.require_visible(ctx.axis(-1, x))
    require_shuffle(ctx, x)
    ctx.needs_fp32 = True  # The builder could round the value alone, and by a rule of its own.
    shape, ranges = shape_of(ctx, x), _ranges(ctx, inputs, attrs)
    counts = {each.axis: each.number for each in ranges}
    part = [counts.get(axis, size) for axis, size in enumerate(shape)]
    for axis in attrs["decrease_axes"]:
        ctx.require_visible(axis := ctx.axis(axis, x))
        part[axis].require_equal(1, "an axis in decrease_axes must be sliced to size 1")
    new = broadcast_to(ctx, _value(ctx, inputs, attrs), part, "the value")
    if any(each.is_always(0) for each in part):
        return {"Out": x}
    if ranges:
        return {"Out": _written(ctx, x, shape, new, ranges)}
    # All is replaced. It still goes by way of the input, which gives a constant its batch axis.
    one = Extent(ctx, 1)
    x, new = (reshaped(ctx, each, [one, *shape]) for each in (x, new))
    return {"Out": reshaped(ctx, window(ctx, joined(ctx, [x, new], 0), [one, *shape], {0: one}), shape)}


def _ranges(ctx: Context, inputs: Inputs, attrs: Attrs) -> list[_Range]:
    x, axes = inputs["Input"], attrs["axes"]
    ctx.require(min([*axes, *attrs["decrease_axes"]], default=0) >= 0, "axes must not be negative")
    starts, ends, steps = (range_numbers(ctx, inputs, attrs, name) for name in ("starts", "ends", "steps"))
    ctx.require(len(axes) == len(starts) == len(ends) == len(steps), "each axis needs one of each number")
    shape, ranges = shape_of(ctx, x), {}
    for listed, start, end, step in zip(axes, starts, ends, steps, strict=True):
        ctx.require_visible(axis := ctx.axis(listed, x))
        step.is_zero().require_equal(0, "a step must not be 0")
        first, count = clamped_range(start, end, step, shape[axis])
        # A single element needs no step, and a huge one could overflow an offset.
        step = (step - 1) * (count - 1).at_most(1).at_least(0) + 1
        ranges[axis] = _Range(axis, first, step, count, ctx.shape_ranges["Input"][1][listed])
    return list(ranges.values())


def _value(ctx: Context, inputs: Inputs, attrs: Attrs) -> Tensor:
    """At the input's rank, with each of its axes where it belongs."""
    x, value = inputs["Input"], inputs.get("ValueTensor")
    kept = [(axis, True) for axis in range(ctx.rank(x)) if axis not in attrs["decrease_axes"]]
    indexed = sorted([*kept, *((axis, False) for axis in attrs["none_axes"])])
    # From the last: the axis of the input that each axis of the value meets, if any.
    places = [axis - ctx.implicit_batch if is_own else None for axis, is_own in reversed(indexed)]
    own = extents(ctx, attrs["shape"]) if value is None else shape_of(ctx, value)
    sizes = {}
    for size, axis in zip(reversed(own), places + [None] * len(own), strict=False):
        if axis is None:
            size.require_equal(1, "the value does not broadcast to the slice")
        else:
            sizes[axis] = size
    one = Extent(ctx, 1)
    keeps_samples = sizes.get(_BATCH, one).is_always(1) if value is None else _BATCH in places[len(own) :][:1]
    if ctx.implicit_batch and not keeps_samples:
        raise Unsupported(
            "implicit batch hides axis 0 from the layers, and the value does not line up with it"
        )
    shape = [sizes.get(axis, one) for axis in range(len(x.shape))]
    if value is None:
        return _constant(ctx, attrs, [each.size for each in shape], ctx.dtype(x))
    ctx.require_dtype(value, ctx.dtype(x))
    return reshaped(ctx, value, shape)


def _constant(ctx: Context, attrs: Attrs, shape: Sequence[int], dtype: str) -> Tensor:
    values = attrs["values"]
    fills = min(attrs["shape"], default=0) >= 0 and len(values) == math.prod(attrs["shape"])
    ctx.require(fills, "the values must fill the shape")
    numbers = values if dtype == "bool" else [fill_value(each, dtype) for each in values]
    return ctx.typed_constant(np.reshape(numbers, shape), dtype)


def _written(ctx: Context, x: Tensor, shape: list[Extent], new: Tensor, ranges: list[_Range]) -> Tensor:
    """One axis at a time: the slices in its range are rewritten along the others, and then put back."""
    outer, *inner = ranges
    axis = outer.axis
    if inner:
        part = [*shape[:axis], outer.number, *shape[axis + 1 :]]
        slices = window(ctx, x, part, {axis: outer.first}, {axis: outer.step})
        new = _written(ctx, slices, part, new, inner)
    sources = _sources(ctx, shape[axis], outer)
    return ctx.network.add_gather(joined(ctx, [x, new], axis), sources, axis).get_output(0)


def _sources(ctx: Context, length: Extent, along: _Range) -> Tensor:
    """For each position its own, or that of the new slice which takes its place, after all the old ones."""
    numbers = [each.size for each in (length, along.first, along.step, along.number)]
    if all(isinstance(each, int) for each in numbers):
        size, first, stride, count = numbers
        sources = np.arange(size)
        sources[first + stride * np.arange(count)] = size + np.arange(count)
        return ctx.constant(sources, "int32")
    own = positions(ctx, length, along.longest)
    offset, step = own - as_vector(along.first), as_vector(along.step)
    nearest = offset.binary("FLOOR_DIV", step).clamp(0, as_vector((along.number - 1).at_least(0)))
    is_new = coincide(nearest * step, offset) * as_vector(along.number.at_most(1))
    return (own + is_new * (as_vector(length) + nearest - own)).tensor

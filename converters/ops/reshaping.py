import math
from collections.abc import Sequence

import numpy as np

from converters.context import Context
from converters.extents import MAX_RANK, Extent, extents, overridden, product, shape_of, total
from converters.moving import require_shuffle, reshaped
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("reshape2")
def reshape2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    wanted = overridden(ctx, inputs, ["ShapeTensor", "Shape"], attrs["shape"])
    for size in wanted:
        size.require_above(-2, "a size must be -1 or more")
    if ctx.implicit_batch:
        return {"Out": reshaped(ctx, x, _within_batch(ctx, x, attrs["shape"]))}
    may_be_empty = 0 in ctx.shape_ranges["X"][0]
    shape = _resolved(ctx, shape_of(ctx, x), wanted, may_be_empty)
    old, new = list(x.shape), [each.size if isinstance(each.size, int) else -1 for each in shape]
    if 0 in old and -1 not in old + new and len(old) == len(new) and old != new:
        # TensorRT 8.6 takes such a Shuffle for a copy, and fails on the shapes that differ.
        return {"Out": ctx.typed_constant(np.zeros(new), ctx.dtype(x))}
    return {"Out": reshaped(ctx, x, shape)}


def _resolved(ctx: Context, own: list[Extent], wanted: list[Extent], may_be_empty: bool) -> list[Extent]:
    """Shuffle's own placeholders differ from Paddle's on an empty input, so none is left to it."""
    volume = product(ctx, own)
    copies = [size * volume.at_most(1) for size in own] if may_be_empty else own
    inferred = [size.is_negative() for size in wanted]
    sizes = [abs(size) for size in wanted]
    for axis, copy in enumerate(copies[: len(wanted)]):
        sizes[axis] += wanted[axis].is_zero() * copy
    known, inferred_count = product(ctx, sizes), total(ctx, inferred)
    (known.at_most(1) + 1).require_above(inferred_count, "only one size may be -1, and not beside a 0")
    rest = volume // known.at_least(1)
    sizes = [
        rest if flag.is_always(1) else size + flag * (rest - 1)
        for size, flag in zip(sizes, inferred, strict=True)
    ]
    product(ctx, sizes).require_equal(volume, "the shape must hold the elements of X")
    return sizes


def _within_batch(ctx: Context, x: Tensor, wanted: Sequence[int]) -> list[Extent]:
    low, high = (shape[0] for shape in ctx.shape_ranges["X"])
    own = [high, *x.shape]
    sizes = [size or own[axis] if axis < len(own) else size for axis, size in enumerate(wanted)]
    infers_batch = sizes[:1] == [-1] and math.prod(sizes[1:]) == math.prod(own[1:])
    if not (wanted and (wanted[0] == 0 or wanted[0] == low == high or infers_batch)):
        raise Unsupported("implicit batch hides axis 0 from the layers, and this shape may change it")
    batch, *shape = _resolved(ctx, extents(ctx, own), extents(ctx, wanted), 0 in own)
    if not batch.is_always(high):
        raise Unsupported("implicit batch cannot empty axis 0")
    return shape


@converter("transpose2")
def transpose2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, rank = inputs["X"], ctx.rank(inputs["X"])
    order = [ctx.axis(axis, x) for axis in attrs["axis"] or range(rank)]
    ctx.require(len(set(order)) == len(order) == rank, f"axis must list each of {rank} axes once")
    if ctx.implicit_batch and order.pop(0) != -1:
        raise Unsupported("implicit batch hides axis 0 from the layers, so it cannot move")
    require_shuffle(ctx, x)
    return {"Out": ctx.transpose(x, order)}


@converter("unsqueeze2")
def unsqueeze2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    shape = shape_of(ctx, x)
    axes = overridden(ctx, inputs, ["AxesTensor", "AxesTensorList"], attrs["axes"])
    ctx.require(ctx.rank(x) + len(axes) <= MAX_RANK, f"the result may have rank {MAX_RANK} at most")
    for axis in axes:
        rank = len(shape) + ctx.implicit_batch + 1
        axis.require_above(-rank - 1, f"an axis is below the range of rank {rank}")
        (-axis).require_above(-rank, f"an axis is above the range of rank {rank}")
        shape = _with_one_at(ctx, shape, axis + axis.is_negative() * rank - ctx.implicit_batch)
    return {"Out": reshaped(ctx, x, shape)}


def _with_one_at(ctx: Context, shape: list[Extent], place: Extent) -> list[Extent]:
    one = Extent(ctx, 1)
    if isinstance(place.size, int):
        ctx.require_visible(place.size)
        return [*shape[: place.size], one, *shape[place.size :]]
    return [
        (-place + axis).is_negative() * own + (place - axis).is_zero() + (place - axis).is_negative() * moved
        for axis, (own, moved) in enumerate(zip([*shape, one], [one, *shape], strict=True))
    ]


@converter("flatten_contiguous_range")
def flatten_contiguous_range(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    start, stop = ctx.axis(attrs["start_axis"], x), ctx.axis(attrs["stop_axis"], x)
    ctx.require(start <= stop, "start_axis must not come after stop_axis")
    shape = shape_of(ctx, x)
    if stop >= 0:
        ctx.require_visible(start)
        shape[start : stop + 1] = [product(ctx, shape[start : stop + 1])]
    return {"Out": reshaped(ctx, x, shape)}

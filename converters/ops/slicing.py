from converters.context import Context
from converters.extents import MAX_SIZE, Extent, extents, overridden, shape_of
from converters.moving import reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor


@converter("slice")
def plain_slice(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _sliced(ctx, inputs, attrs, extents(ctx, [1] * len(attrs["axes"])), smallest_rank=0)}


@converter("strided_slice")
def strided_slice(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    ctx.require(min(attrs["axes"], default=0) >= 0, "axes must not be negative")
    strides = range_numbers(ctx, inputs, attrs, "strides")
    for stride in strides:
        stride.is_zero().require_equal(0, "a stride must not be 0")
    return {"Out": _sliced(ctx, inputs, attrs, strides, smallest_rank=1)}


def range_numbers(ctx: Context, inputs: Inputs, attrs: Attrs, name: str) -> list[Extent]:
    """Models write "to the end" as the largest int64. No axis is longer than the largest int32."""
    slots = [f"{name.title()}Tensor", f"{name.title()}TensorList"]
    return overridden(ctx, inputs, slots, [max(-MAX_SIZE, min(each, MAX_SIZE)) for each in attrs[name]])


def _sliced(ctx: Context, inputs: Inputs, attrs: Attrs, strides: list[Extent], smallest_rank: int) -> Tensor:
    x = inputs["Input"]
    ctx.require(1 <= ctx.rank(x) <= 6, "the rank must be from 1 to 6")
    axes = [ctx.axis(axis, x) for axis in attrs["axes"]]
    dropped = {ctx.axis(axis, x) for axis in attrs["decrease_axis"]}
    starts, ends = range_numbers(ctx, inputs, attrs, "starts"), range_numbers(ctx, inputs, attrs, "ends")
    ctx.require(len(axes) == len(starts) == len(ends) == len(strides), "each axis needs one of each number")
    ctx.require_visible(min([*axes, *dropped], default=0))

    lengths = shape_of(ctx, x)
    shape, firsts = list(lengths), {}
    for place, (axis, start, end, stride) in enumerate(zip(axes, starts, ends, strides, strict=True)):
        firsts[axis], shape[axis] = clamped_range(start, end, stride, lengths[axis])
        if axis in dropped and -1 in attrs["infer_flags"][place : place + 1]:
            # An index of -1 arrives as the range from -1 to 0.
            is_last = (start + 1).is_zero() * end.is_zero()
            shape[axis] += is_last * (lengths[axis].at_most(1) - shape[axis])
    for axis in dropped:
        shape[axis].require_equal(1, "an axis in decrease_axis must be sliced to size 1")
    # A single element needs no stride, and a huge one could overflow an offset.
    steps = {axis: stride for axis, stride in zip(axes, strides, strict=True) if not shape[axis].is_always(1)}
    out = window(ctx, x, shape, firsts, steps)
    if not dropped:
        return out
    kept = [size for axis, size in enumerate(shape) if axis not in dropped]
    return reshaped(ctx, out, kept or extents(ctx, [1] * (smallest_rank - ctx.implicit_batch)))


def clamped_range(start: Extent, end: Extent, stride: Extent, length: Extent) -> tuple[Extent, Extent]:
    """The first position and the count."""
    backward = stride.is_negative()

    def clamped(position: Extent) -> Extent:
        return (position + position.is_negative() * length).at_least(-backward).at_most(length - backward)

    first = clamped(start)
    distance = ((clamped(end) - first) * (-backward * 2 + 1)).at_least(0)
    count = distance
    if not abs(stride).is_always(1):
        count = (distance - 1).at_least(0) // abs(stride).at_least(1) + distance.at_most(1)
    return first.at_least(0), count

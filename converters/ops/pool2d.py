from typing import Any

import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.images import (
    channels_first,
    pads_for,
    profile_sizes,
    require_images,
    require_pair,
    zero_padded,
)
from converters.moving import filled, joined, reshaped, window
from converters.ops.reductions import reduce, spread
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor


@converter("pool2d")
def pool2d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["X"], attrs["data_format"])
    return pooled(ctx, inputs, attrs)


def pooled(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, layout = inputs["X"], attrs["data_format"]
    axes = ctx.rank(x) - 2
    ones = [1] * axes
    ctx.require(attrs["pooling_type"] in ("max", "avg"), f"unknown pooling_type {attrs['pooling_type']!r}")
    ctx.require(len(attrs["ksize"]) == axes, f"ksize must hold {axes} numbers")
    require_pair(ctx, "strides", attrs["strides"], axes)
    if not attrs["global_pooling"]:
        require_pair(ctx, "ksize", attrs["ksize"], axes)
    # These pads are not used, but bad ones are rejected in every mode.
    pads_for(ctx, attrs["paddings"], attrs["padding_algorithm"], extents(ctx, ones), ones, ones)

    def on_nchw(x: Tensor) -> Tensor:
        if attrs["global_pooling"]:
            # With both flags, Paddle makes as many bins as there are pixels.
            return _adaptive(ctx, x, attrs, ones) if not attrs["adaptive"] else x
        if attrs["adaptive"]:
            return _adaptive(ctx, x, attrs, list(attrs["ksize"]))
        return _sliding(ctx, x, attrs, profile_sizes(ctx, "X", layout))

    return {"Out": channels_first(ctx, x, layout, on_nchw)}


def _adaptive(ctx: Context, x: Tensor, attrs: Attrs, counts: list[int]) -> Tensor:
    axes, sizes = list(range(ctx.axis(2, x), len(x.shape))), tuple(x.shape)[-len(counts) :]
    if max(counts) == 1:
        return _reduced(ctx, x, attrs, axes)
    if all(size > 0 and size % count == 0 for size, count in zip(sizes, counts, strict=True)):
        widths = [size // count for size, count in zip(sizes, counts, strict=True)]
        return _pooling(ctx, x, attrs, widths, widths).get_output(0)
    # The bins differ in width and overlap, so no window fits them all.
    dtype = ctx.dtype(x)
    if attrs["pooling_type"] == "avg":
        ctx.needs_fp32 = True  # Rounded means of columns may cancel.
        x = ctx.cast(x, "float32")
    for axis, count in zip(axes, counts, strict=True):
        shape, bins = shape_of(ctx, x), []
        size = shape[axis]
        for place in range(count):
            start, end = size * place // count, (size * (place + 1) + (count - 1)) // count
            shape[axis] = end - start
            bins.append(_reduced(ctx, window(ctx, x, shape, {axis: start}), attrs, [axis]))
        x = joined(ctx, bins, axis)
    return ctx.cast(x, dtype)


def _reduced(ctx: Context, x: Tensor, attrs: Attrs, axes: list[int]) -> Tensor:
    return reduce(ctx, x, attrs["pooling_type"].upper(), axes, keep_dim=True)


def _pooling(ctx: Context, x: Tensor, attrs: Attrs, widths: list[int], strides: list[int]) -> Any:
    kind = ctx.trt.PoolingType.MAX if attrs["pooling_type"] == "max" else ctx.trt.PoolingType.AVERAGE
    layer = ctx.network.add_pooling_nd(x, kind, widths)
    layer.stride_nd = strides
    layer.average_count_excludes_padding = True
    return layer


def _sliding(ctx: Context, x: Tensor, attrs: Attrs, profile: list[range]) -> Tensor:
    widths, strides = list(attrs["ksize"]), list(attrs["strides"])
    counts_padding = attrs["pooling_type"] == "avg" and not attrs["exclusive"]
    margins = [_margins(ctx, attrs, axis, sizes, counts_padding) for axis, sizes in enumerate(profile)]
    if all(margins):
        before, after = map(list, zip(*filter(None, margins), strict=True))
        if counts_padding and any(before):
            # Paddle counts as much padding after the image as before it, whatever lies there.
            counted = list(map(min, before, after))
            x = _with_zeros(ctx, x, before, counted)
            before, after = (
                [0] * len(before),
                [pad - zeros for pad, zeros in zip(after, counted, strict=True)],
            )
        layer = _pooling(ctx, x, attrs, widths, strides)
        layer.pre_padding, layer.post_padding = before, after
        return layer.get_output(0)
    leaves_gaps = any(width < stride for width, stride in zip(widths, strides, strict=True))
    if attrs["padding_algorithm"] != "SAME" or counts_padding or leaves_gaps or attrs["ceil_mode"]:
        return _on_padded(ctx, x, attrs, profile)
    layer = _pooling(ctx, x, attrs, widths, strides)
    layer.padding_mode = ctx.trt.PaddingMode.SAME_UPPER
    return layer.get_output(0)


def _with_zeros(ctx: Context, x: Tensor, before: list[int], after: list[int]) -> Tensor:
    if len(before) == 2:
        return ctx.network.add_padding_nd(x, before, after).get_output(0)
    return zero_padded(ctx, x, list(zip(extents(ctx, before), extents(ctx, after), strict=True)))


def _on_padded(ctx: Context, x: Tensor, attrs: Attrs, profile: list[range]) -> Tensor:
    """For what the layer's own padding cannot give: pad first, and then put each mean's divisor right."""
    widths, strides, is_max = list(attrs["ksize"]), list(attrs["strides"]), attrs["pooling_type"] == "max"
    shape, dtype, first = shape_of(ctx, x), ctx.dtype(x), ctx.axis(2, x)
    sizes, padded, starts = shape[first:], list(shape), {}
    pads = pads_for(ctx, attrs["paddings"], attrs["padding_algorithm"], sizes, widths, strides)
    for axis, (size, width, stride, (before, after)) in enumerate(
        zip(sizes, widths, strides, pads, strict=True), first
    ):
        room = size + before + after - width + (stride - 1) * attrs["ceil_mode"]
        room.require_above(-2 * stride, f"a window of {width} does not fit into the padded image")
        # Paddle's division truncates, so a window that is less than a stride too wide still counts.
        shape[axis] = (room + room.is_negative() * (stride - 1)) // stride + 1
        starts[axis], padded[axis] = -before, (shape[axis].at_least(1) - 1) * stride + width
    ctx.needs_fp32 = True  # In fp16 the lowest float is -inf, and a sum may overflow.
    fill = float(np.finfo(np.float32).min) if is_max else 0
    layer = _pooling(ctx, filled(ctx, ctx.cast(x, "float32"), padded, starts, fill), attrs, widths, strides)
    result = Term(ctx, window(ctx, layer.get_output(0), shape, {}))
    for place in () if is_max else range(len(widths)):
        axis, (before, _), width = first + place, pads[place], widths[place]
        along = [shape[axis] if each == axis else Extent(ctx, 1) for each in range(len(shape))]
        if ctx.implicit_batch:  # Its sizes are known, and it cannot build the integer layers below.
            begins = np.arange(shape[axis].size) * strides[place] - before.size
            limits = (
                (0, sizes[place].size)
                if attrs["exclusive"]
                else (-before.size, sizes[place].size + before.size)
            )
            shares = (np.minimum(begins + width, limits[1]) - np.maximum(begins, limits[0])) / width
            result /= Term(ctx, ctx.constant(shares.reshape([each.size for each in along]), "float32"))
            continue
        most = (profile[place].stop + sum(attrs["paddings"]) + width) // strides[place] + 2
        steps = ctx.constant(np.arange(most) * strides[place], "int32")
        start = Term(ctx, reshaped(ctx, window(ctx, steps, [shape[axis]], {}), along))
        length, margin = (
            Term(ctx, spread(ctx, [each.size], start.tensor)) for each in (sizes[place], before)
        )
        start -= margin
        end = (start + width).binary("MIN", length if attrs["exclusive"] else length + margin)
        divisor = end - (start.binary("MAX", 0) if attrs["exclusive"] else start)
        result *= result.like(width) / divisor.cast("float32")
    return result.cast(dtype).tensor


def _margins(
    ctx: Context, attrs: Attrs, axis: int, sizes: range, counts_padding: bool
) -> tuple[int, int] | None:
    """The pads, if any, with which rounding down gives Paddle's windows at each of these sizes."""
    widths, strides = attrs["ksize"], attrs["strides"]
    width, stride = widths[axis], strides[axis]
    befores, afters, counts = set(), set(), {}
    for size in sizes:
        pads = pads_for(
            ctx,
            attrs["paddings"],
            attrs["padding_algorithm"],
            [Extent(ctx, size)] * len(widths),
            widths,
            strides,
        )
        before, after = (each.size for each in pads[axis])
        room = size + before + after - width + (stride - 1) * attrs["ceil_mode"]
        counts[size] = int(room / stride) + 1
        last = (counts[size] - 1) * stride - before
        zeros = before if counts_padding else 0
        if counts[size] < 1 or last >= size + zeros or before - zeros >= width:
            return None  # Pooling needs at least one window, and a pixel in each.
        befores.add(before)
        afters.add(max(last + width - size, min(after, width - 1)))
    before, after = befores.pop(), max(afters)
    fits = all((size + before + after - width) // stride + 1 == count for size, count in counts.items())
    return (before, after) if fits and not befores else None

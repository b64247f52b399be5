"""The three layers that move data, on extents."""

from collections.abc import Sequence

import numpy as np

from converters.context import Context
from converters.extents import MAX_RANK, Extent, extents, shape_of
from converters.versions import Tensor
from reference.errors import Unsupported


def require_shuffle(ctx: Context, x: Tensor) -> None:
    _require_kernel(ctx, x, "Shuffle")


def _require_kernel(ctx: Context, x: Tensor, layer: str) -> None:
    if ctx.implicit_batch and ctx.dtype(x) == "bool":
        raise Unsupported(f"this TensorRT has no {layer} for bool under implicit batch")


def reshaped(ctx: Context, x: Tensor, shape: Sequence[Extent]) -> Tensor:
    require_shuffle(ctx, x)
    if len(shape) + ctx.implicit_batch > MAX_RANK:
        raise Unsupported(f"TensorRT has no rank above {MAX_RANK}")
    return ctx.reshape(x, [each.size for each in shape])


def joined(ctx: Context, parts: Sequence[Tensor], axis: int) -> Tensor:
    _require_kernel(ctx, parts[0], "Concatenation")
    layer = ctx.network.add_concatenation(list(parts))
    layer.axis = axis
    return layer.get_output(0)


def window(
    ctx: Context,
    x: Tensor,
    shape: Sequence[Extent],
    starts: dict[int, Extent],
    strides: dict[int, Extent] | None = None,
    mode: str = "STRICT_BOUNDS",
    fill: Tensor | None = None,
) -> Tensor:
    """A Slice of this shape. Starts and strides go by axis, and are 0 and 1 on the others."""
    if not shape:
        return x
    _require_kernel(ctx, x, "Slice")
    zero, one = extents(ctx, (0, 1))
    axes = range(len(shape))
    layer = ctx.slice(x, [starts.get(axis, zero).size for axis in axes], [each.size for each in shape])
    steps = [(strides or {}).get(axis, one).size for axis in axes]
    if all(isinstance(step, int) for step in steps):
        layer.stride = steps
    else:
        layer.set_input(3, ctx.pack(steps))
    layer.mode = getattr(ctx.trt.SampleMode, mode)
    if fill is not None:
        layer.set_input(4, fill)
    return layer.get_output(0)


def may_wrap(ctx: Context, x: Tensor) -> bool:
    """TensorRT 8.6 divides by zero where a Slice of bool in WRAP mode meets an empty axis."""
    sizes = tuple(x.shape)
    inputs_may_be_empty = any(0 in smallest for smallest, _ in ctx.shape_ranges.values())
    return ctx.dtype(x) != "bool" or not (0 in sizes or (-1 in sizes and inputs_may_be_empty))


def stretched(ctx: Context, x: Tensor, shape: Sequence[Extent]) -> Tensor:
    """Each axis of `x` has size 1, or that of `shape`."""
    if may_wrap(ctx, x):
        return window(ctx, x, shape, {}, mode="WRAP")
    strides = {axis: (size - 1).at_least(0).at_most(1) for axis, size in enumerate(shape_of(ctx, x))}
    return window(ctx, x, shape, {}, strides)


def filled(ctx: Context, x: Tensor, shape: list[Extent], starts: dict[int, Extent], fill: float) -> Tensor:
    """A window that may reach beyond `x` on the axes that have a start."""
    if not ctx.implicit_batch:
        return window(ctx, x, shape, starts, mode="FILL", fill=ctx.constant(fill, ctx.dtype(x)))
    if not (fill or np.signbit(fill)):
        return window(ctx, x, shape, starts, mode="FILL")
    for axis in starts:  # Here Slice fills only with 0. A border, replicated, comes to the same.
        x, starts[axis] = bordered(ctx, x, axis, fill), starts[axis] + 1
    return window(ctx, x, shape, starts, mode="CLAMP")


def bordered(ctx: Context, x: Tensor, axis: int, fill: float) -> Tensor:
    border = np.full([1 if each == axis else size for each, size in enumerate(x.shape)], fill)
    before, after = (ctx.constant(border, ctx.dtype(x)) for _ in range(2))
    return joined(ctx, [before, x, after], axis)

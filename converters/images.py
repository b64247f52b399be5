"""What the converters of image ops share. Their layers take channels first, and the spatial axes last."""

from collections.abc import Callable, Sequence

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.moving import window
from converters.terms import FLOATS
from converters.versions import Tensor

Pads = list[tuple[Extent, Extent]]
"""Before and after each spatial axis."""
IMAGE_LAYOUTS, VOLUME_LAYOUTS = ("NCHW", "NHWC"), ("NCDHW", "NDHWC")


def without_bf16(ctx: Context, x: Tensor, layers: Callable[[Tensor], Tensor]) -> Tensor:
    """Run bf16 in fp32, as Paddle's kernels do. Python cannot read bf16 weights back."""
    if ctx.require_dtype(x, *FLOATS) != "bfloat16":
        return layers(x)
    return ctx.cast(layers(ctx.cast(x, "float32")), "bfloat16")


def channels_first(ctx: Context, x: Tensor, layout: str, layers: Callable[[Tensor], Tensor]) -> Tensor:
    if not layout.endswith("C"):
        return without_bf16(ctx, x, layers)
    *others, last = range(len(x.shape))
    channel = ctx.axis(1, x)
    result = without_bf16(ctx, ctx.transpose(x, [*others[:channel], last, *others[channel:]]), layers)
    return ctx.transpose(result, [*others[:channel], *range(channel + 1, last + 1), channel])


def require_images(
    ctx: Context, x: Tensor, layout: str, axes: int = 2, layouts: Sequence[str] = IMAGE_LAYOUTS
) -> None:
    ctx.require(ctx.rank(x) == 2 + axes, f"{x.name} must have rank {2 + axes}, not {ctx.rank(x)}")
    ctx.require(layout in (*layouts, "AnyLayout"), f"unknown layout {layout!r}")


def require_pair(ctx: Context, name: str, numbers: Sequence[int], axes: int = 2) -> None:
    """A positive number for each spatial axis."""
    message = f"{name} must be {axes} positive numbers, not {list(numbers)}"
    ctx.require(len(numbers) == axes and min(numbers) > 0, message)


def spatial_sizes(ctx: Context, x: Tensor) -> list[Extent]:
    return shape_of(ctx, x)[ctx.axis(2, x) :]


def profile_sizes(ctx: Context, slot: str, layout: str) -> list[range]:
    """Every size that the engine may meet, for each spatial axis."""
    low, high = (shape[1:-1] if layout.endswith("C") else shape[2:] for shape in ctx.shape_ranges[slot])
    return [range(least, most + 1) for least, most in zip(low, high, strict=True)]


def zero_padded(ctx: Context, x: Tensor, pads: Pads) -> Tensor:
    """The Padding layer takes no third axis, and no pads that only a run can tell. Negative pads crop."""
    shape, starts = shape_of(ctx, x), {}
    for axis, (before, after) in enumerate(pads, len(shape) - len(pads)):
        starts[axis], shape[axis] = -before, before + shape[axis] + after
    return window(ctx, x, shape, starts, mode="FILL")


def with_channels(ctx: Context, x: Tensor, count: int) -> Tensor:
    """A layer with weights has to know its channels at build time."""
    axis = ctx.axis(1, x)
    shape_of(ctx, x)[axis].require_equal(count, f"the weights are for {count} channels")
    if x.shape[axis] != -1:
        return x
    layer = ctx.network.add_shuffle(x)
    layer.reshape_dims = [count if each == axis else 0 for each in range(len(x.shape))]  # 0 keeps a size.
    return layer.get_output(0)


def pads_for(
    ctx: Context,
    paddings: Sequence[int],
    algorithm: str,
    sizes: Sequence[Extent],
    window: Sequence[int],
    strides: Sequence[int],
) -> Pads:
    axes = len(sizes)
    ctx.require(
        len(paddings) in (axes, 2 * axes),
        f"paddings must hold {axes} or {2 * axes} numbers: {list(paddings)}",
    )
    ctx.require(algorithm in ("EXPLICIT", "SAME", "VALID"), f"unknown padding_algorithm {algorithm!r}")
    if algorithm == "SAME":
        return [_same(*axis) for axis in zip(sizes, window, strides, strict=True)]
    given = [0] * axes if algorithm == "VALID" else paddings
    ctx.require(min(given) >= 0, f"paddings must not be negative: {list(given)}")
    sides = extents(ctx, [given[place * len(given) // (2 * axes)] for place in range(2 * axes)])
    return list(zip(sides[::2], sides[1::2], strict=True))


def _same(size: Extent, width: int, stride: int) -> tuple[Extent, Extent]:
    if stride == 1 or width == 1:  # The size then plays no part.
        total = Extent(size.ctx, width - 1)
    else:
        total = ((size - 1) // stride * stride + width - size).at_least(0)
    return total // 2, total - total // 2

"""What the converters of image ops share. Their layers take channels first, and have H and W last."""

from collections.abc import Callable, Sequence

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.terms import FLOATS
from converters.versions import Tensor

Pads = list[tuple[Extent, Extent]]
"""Before and after H, then W."""


def without_bf16(ctx: Context, x: Tensor, layers: Callable[[Tensor], Tensor]) -> Tensor:
    """Run bf16 in fp32, as Paddle's kernels do. Python cannot read bf16 weights back."""
    if ctx.require_dtype(x, *FLOATS) != "bfloat16":
        return layers(x)
    return ctx.cast(layers(ctx.cast(x, "float32")), "bfloat16")


def channels_first(ctx: Context, x: Tensor, layout: str, layers: Callable[[Tensor], Tensor]) -> Tensor:
    if layout != "NHWC":
        return without_bf16(ctx, x, layers)
    *others, last = range(len(x.shape))
    channel = ctx.axis(1, x)
    result = without_bf16(ctx, ctx.transpose(x, [*others[:channel], last, *others[channel:]]), layers)
    return ctx.transpose(result, [*others[:channel], *range(channel + 1, last + 1), channel])


def require_images(ctx: Context, x: Tensor, layout: str) -> None:
    ctx.require(ctx.rank(x) == 4, f"{x.name} must have rank 4, not {ctx.rank(x)}")
    ctx.require(layout in ("NCHW", "NHWC", "AnyLayout"), f"unknown layout {layout!r}")


def require_pair(ctx: Context, name: str, pair: Sequence[int]) -> None:
    ctx.require(len(pair) == 2 and min(pair) > 0, f"{name} must be two positive numbers, not {list(pair)}")


def profile_sizes(ctx: Context, slot: str, layout: str) -> list[range]:
    """Every H, and every W, that the engine may meet."""
    low, high = ctx.shape_ranges[slot]
    return [range(low[axis], high[axis] + 1) for axis in ((1, 2) if layout == "NHWC" else (2, 3))]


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
    ctx.require(len(paddings) in (2, 4), f"paddings must hold 2 or 4 numbers: {list(paddings)}")
    ctx.require(algorithm in ("EXPLICIT", "SAME", "VALID"), f"unknown padding_algorithm {algorithm!r}")
    if algorithm == "SAME":
        return [_same(*axis) for axis in zip(sizes, window, strides, strict=True)]
    given = [0, 0] if algorithm == "VALID" else paddings
    ctx.require(min(given) >= 0, f"paddings must not be negative: {list(given)}")
    top, bottom, left, right = extents(ctx, [given[place * len(given) // 4] for place in range(4)])
    return [(top, bottom), (left, right)]


def _same(size: Extent, width: int, stride: int) -> tuple[Extent, Extent]:
    if stride == 1 or width == 1:  # The size then plays no part.
        total = Extent(size.ctx, width - 1)
    else:
        total = ((size - 1) // stride * stride + width - size).at_least(0)
    return total // 2, total - total // 2

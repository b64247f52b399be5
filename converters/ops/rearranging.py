from converters.context import Context
from converters.extents import Extent, extents, overridden, product, shape_of
from converters.moving import filled, joined, may_wrap, reshaped, stretched, window
from converters.ops.pad3d import fill_value
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("tile")
def tile(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    repeats = overridden(ctx, inputs, ["RepeatTimes", "repeat_times_tensor"], attrs["repeat_times"])
    ctx.require(max(ctx.rank(x), len(repeats)) <= 7, "the rank may be 7 at most")
    for count in repeats:
        count.require_above(-1, "repeat_times must not be negative")
    repeats = extents(ctx, [1] * (ctx.rank(x) - len(repeats))) + repeats
    if ctx.implicit_batch and (len(repeats) > ctx.rank(x) or not repeats.pop(0).is_always(1)):
        raise Unsupported("implicit batch hides axis 0 from the layers, so it cannot move or repeat")
    x, own = _led_by_ones(ctx, x, len(repeats))
    shape = [size * count for size, count in zip(own, repeats, strict=True)]
    if may_wrap(ctx, x):
        return {"Out": window(ctx, x, shape, {}, mode="WRAP")}
    for axis, count in enumerate(repeats):
        if not count.is_always(1):  # The copies lie along a new axis, which then merges with this one.
            once = reshaped(ctx, x, [*shape[:axis], Extent(ctx, 1), *own[axis:]])
            copies = window(ctx, once, [*shape[:axis], count, *own[axis:]], {}, {axis: Extent(ctx, 0)})
            x = reshaped(ctx, copies, shape[: axis + 1] + own[axis + 1 :])
    return {"Out": x}


@converter("expand_v2")
def expand_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    wanted = overridden(ctx, inputs, ["Shape", "expand_shapes_tensor"], attrs["shape"])
    added = len(wanted) - ctx.rank(x)
    ctx.require(added >= 0 and len(wanted) <= 8, "the shape needs from as many axes as X to 8")
    for axis, size in enumerate(wanted):
        size.require_above(-1 if axis < added else -2, "only an axis of X may be -1, and none may be less")
    if ctx.implicit_batch:
        low, high = (shape[0] for shape in ctx.shape_ranges["X"])
        if added or wanted.pop(0).size not in (-1, low if low == high else -1):
            raise Unsupported("implicit batch hides axis 0 from the layers, and this shape may change it")
    x, own = _led_by_ones(ctx, x, len(wanted))
    shape = [size.at_least(0) + size.is_negative() * old for old, size in zip(own, wanted, strict=True)]
    for old, new in zip(own, shape, strict=True):
        ((old - 1) * (old - new).at_most(1).at_least(-1)).require_equal(0, "only an axis of size 1 expands")
    return {"Out": stretched(ctx, x, shape)}


def _led_by_ones(ctx: Context, x: Tensor, rank: int) -> tuple[Tensor, list[Extent]]:
    shape = extents(ctx, [1] * (rank - len(x.shape))) + shape_of(ctx, x)
    return x if rank == len(x.shape) else reshaped(ctx, x, shape), shape


@converter("flip")
def flip(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    ctx.require(len(set(attrs["axis"])) == len(attrs["axis"]), "axis must have no repeat")
    shape, axes = shape_of(ctx, x), _own_axes(ctx, x, attrs)
    lasts = {axis: (shape[axis] - 1).at_least(0) for axis in axes}
    return {"Out": window(ctx, x, shape, lasts, dict.fromkeys(axes, Extent(ctx, -1)))}


@converter("roll")
def roll(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    shifts = overridden(ctx, inputs, ["ShiftsTensor"], attrs["shifts"])
    ctx.require(len(shifts) == max(len(attrs["axis"]), 1), "each axis needs one shift")
    shape, axes = shape_of(ctx, x), _own_axes(ctx, x, attrs)
    if axes:
        return {"Out": _rolled(ctx, x, shape, axes, shifts)}
    if ctx.implicit_batch:
        raise Unsupported("implicit batch hides axis 0 from the layers, so it cannot be flattened")
    volume = [product(ctx, shape)]
    return {"Out": reshaped(ctx, _rolled(ctx, reshaped(ctx, x, volume), volume, [0], shifts), shape)}


def _rolled(ctx: Context, x: Tensor, shape: list[Extent], axes: list[int], shifts: list[Extent]) -> Tensor:
    starts = dict.fromkeys(axes, Extent(ctx, 0))
    for axis, shift in zip(axes, shifts, strict=True):
        period = shape[axis].at_least(1)  # Whole turns go, so that no position overflows.
        starts[axis] -= shift % period
    if ctx.dtype(x) != "bool":
        return window(ctx, x, shape, starts, mode="WRAP")
    for axis, start in starts.items():  # TensorRT 8.5 wraps booleans only from a start of 0.
        period = shape[axis].at_least(1)
        x, starts[axis] = joined(ctx, [x, x], axis), start % period
    return window(ctx, x, shape, starts)


def _own_axes(ctx: Context, x: Tensor, attrs: Attrs) -> list[int]:
    ctx.require(ctx.rank(x) > 0 or not attrs["axis"], "a 0-D tensor has no axes to list")
    axes = [ctx.axis(axis, x) for axis in attrs["axis"]]
    ctx.require_visible(min(axes, default=0))
    return axes


@converter("pad")
def pad(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, paddings = inputs["X"], attrs["paddings"]
    dtype = ctx.require_dtype(x, *NUMBERS)
    ctx.require(ctx.rank(x) <= 6, "the rank may be 6 at most")
    ctx.require(len(paddings) == 2 * ctx.rank(x), "each axis needs two paddings")
    ctx.require(min(paddings, default=0) >= 0, "paddings must not be negative")
    fill = fill_value(fill_value(attrs["pad_value"], "float32"), dtype)  # Paddle saves it as a float32.
    shape, starts = shape_of(ctx, x), {}
    for listed, (before, after) in enumerate(zip(paddings[::2], paddings[1::2], strict=True)):
        if before or after:
            ctx.require_visible(axis := ctx.axis(listed, x))
            starts[axis], shape[axis] = Extent(ctx, -before), shape[axis] + (before + after)
    return {"Out": filled(ctx, x, shape, starts, fill)}

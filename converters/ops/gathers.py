import numpy as np

from converters.context import Context, Size
from converters.extents import Extent, shape_of
from converters.moving import stretched
from converters.ops.reductions import spread
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS
from converters.versions import Tensor
from reference.errors import Unsupported


def _gather(ctx: Context, x: Tensor, index: Tensor, mode: str, axis: int = 0) -> Tensor:
    layer = ctx.network.add_gather_v2(x, index, getattr(ctx.trt.GatherMode, mode))
    if mode != "ND":
        layer.axis = axis
    return layer.get_output(0)


def _index(ctx: Context, inputs: Inputs) -> Tensor:
    ctx.require_dtype(inputs["Index"], "int32", "int64")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch hides axis 0 of Index, and gathers from each sample on its own")
    return inputs["Index"]


def _axis(ctx: Context, x: Tensor, axis: int) -> int:
    ctx.require(ctx.rank(x) > 0, "a 0-D tensor has no axis to index")
    return ctx.axis(axis, x)


def _from_start(ctx: Context, index: Tensor, lengths: list[Size]) -> Tensor:
    """Gather counts a negative index from the end only on an axis whose size is known."""
    if all(isinstance(length, int) for length in lengths):
        return index
    at_most_zero = ctx.elementwise("MIN", index, ctx.scalar_like(0, index))
    minus_one_if_negative = ctx.elementwise("MAX", at_most_zero, ctx.scalar_like(-1, index))
    correction = ctx.elementwise("PROD", minus_one_if_negative, spread(ctx, lengths, index))
    return ctx.elementwise("SUB", index, correction)


def _select(ctx: Context, x: Tensor, index: Tensor, axis: int) -> Tensor:
    ctx.require(len(index.shape) <= 2, f"Index must be a vector or a column, not {index.shape}")
    if len(index.shape) == 2:
        rows, columns = ctx.sizes(index)
        Extent(ctx, columns).require_equal(1, "a 2-D Index must have one column")
        index = ctx.reshape(index, [rows])
    return _gather(ctx, x, _from_start(ctx, index, [ctx.sizes(x)[axis]]), "DEFAULT", axis)


@converter("gather")
def gather(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, index, axis = inputs["X"], _index(ctx, inputs), attrs["axis"]
    if "Axis" in inputs:
        ctx.require_dtype(inputs["Axis"], "int32", "int64")
        low, high = ctx.value_ranges["Axis"]
        ctx.require(len(low) == 1, "Axis must hold one number")
        if low != high:
            raise Unsupported("a Gather layer has one axis, but Axis varies")
        (axis,), (given,) = low, ctx.unpack(ctx.reshape(inputs["Axis"], [1]))
        _axis(ctx, x, axis)  # First, so that a huge one is rejected as out of range.
        Extent(ctx, given).require_equal(axis, f"the engine was built for Axis {axis}")
    return {"Out": _select(ctx, x, index, _axis(ctx, x, axis))}


@converter("index_select")
def index_select(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, index = inputs["X"], _index(ctx, inputs)
    ctx.require(len(index.shape) > 0, "Index must not be 0-D")
    return {"Out": _select(ctx, x, index, _axis(ctx, x, attrs["dim"]))}


@converter("gather_nd")
def gather_nd(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, index = inputs["X"], _index(ctx, inputs)
    ctx.require(len(index.shape) > 0, "Index must not be 0-D")
    depth, deepest = (shape[-1] for shape in ctx.shape_ranges["Index"])
    if depth != deepest:
        raise Unsupported("an engine has one output rank, but the last axis of Index varies")
    ctx.require(depth <= len(x.shape), f"Index must hold at most {len(x.shape)} coordinates, not {depth}")
    if index.shape[-1] == -1:
        index = ctx.reshape(index, [*ctx.sizes(index)[:-1], depth])
    if not depth:  # Each pick is all of X.
        *picks, _ = shape_of(ctx, index)
        once = ctx.reshape(x, [1] * len(picks) + ctx.sizes(x))
        return {"Out": stretched(ctx, once, picks + shape_of(ctx, x))}
    return {"Out": _gather(ctx, x, _from_start(ctx, index, ctx.sizes(x)[:depth]), "ND")}


@converter("take_along_axis")
def take_along_axis(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, index = inputs["Input"], _index(ctx, inputs)
    ctx.require_dtype(x, *NUMBERS)
    ctx.require(attrs["Axis"] is not None, "Axis must be given")
    axis, sizes = _axis(ctx, x, attrs["Axis"]), ctx.sizes(x)
    ctx.require(len(index.shape) == len(sizes), "Index must have the rank of Input")
    for each, size in enumerate(ctx.sizes(index)):
        if each != axis:
            fits = ctx.compute("LESS", size, ctx.compute("SUM", sizes[each], 1))
            ctx.require(fits, f"Index must not exceed Input on axis {each}")
    return {"Result": _gather(ctx, x, _from_start(ctx, index, [sizes[axis]]), "ELEMENT", axis)}


@converter("lookup_table_v2")
def lookup_table_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    table, ids, padding = inputs["W"], inputs["Ids"], attrs["padding_idx"]
    ctx.require_dtype(ids, "int32", "int64")
    ctx.require(table.dtype.name in FLOATS, f"W must hold floats, not {table.dtype}")
    ctx.require(table.ndim == 2, f"W must have rank 2, not {table.ndim}")
    # TensorRT 8 would turn weights to fp16 by a rule of its own, which makes 1e-30 into 6e-8.
    ctx.needs_fp32 |= table.dtype.name == "float32"
    # Weak typing gives an fp16 output only after an fp16 input or a cast. Widening is exact.
    rows = table.astype(np.float32)
    if 0 <= padding < len(rows):
        rows[padding] = 0
    picked = ctx.network.add_gather(ctx.constant(rows, "float32"), ids, 0).get_output(0)
    return {"Out": ctx.cast(picked, table.dtype.name)}


@converter("where")
def where(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    condition, x, y = inputs["Condition"], inputs["X"], inputs["Y"]
    ctx.require_dtype(condition, "bool")
    ctx.require_dtype(y, ctx.dtype(x))
    if ctx.implicit_batch:
        raise Unsupported("implicit batch has no Select")
    for other in (condition, y):  # Select would broadcast.
        ctx.require(len(other.shape) == len(x.shape), f"{other.name} must have the rank of X")
        for size, wanted in zip(shape_of(ctx, other), shape_of(ctx, x), strict=True):
            size.require_equal(wanted, f"{other.name} must have the shape of X")
    return {"Out": ctx.network.add_select(condition, x, y).get_output(0)}

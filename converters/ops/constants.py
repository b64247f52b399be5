import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from converters.context import Context
from converters.extents import MAX_RANK, Extent, extents, overridden, product, shape_of
from converters.moving import reshaped, window
from converters.ops.cast import cast
from converters.registry import Attrs, Inputs, converter
from converters.spreading import as_vector
from converters.terms import NUMBERS
from converters.versions import Tensor
from reference.dtypes import CODE_OF, DTYPES, FLOATS, FOREIGN_DTYPE_CODES, Array, dtype_named
from reference.errors import Lacking, Unsupported

_BOUNDS = ("start", "end", "step")
_FINEST = 32
"""With a run-time bound, the others must be multiples of one over this."""


@converter("fill_constant")
def fill_constant(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    shape = overridden(ctx, inputs, ["ShapeTensor", "ShapeTensorList"], attrs["shape"])
    _require_shape(ctx, shape)
    dtype = _dtype(ctx, attrs)
    if _is_infinite(ctx, inputs, attrs["value"], dtype):
        return {"Out": _infinities(ctx, attrs["value"], dtype, shape)}
    return {"Out": _spread(ctx, _fill(ctx, inputs, attrs["value"], dtype), shape)}


@converter("fill_any_like")
def fill_any_like(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    dtype = ctx.dtype(x) if attrs["dtype"] == -1 else _dtype(ctx, attrs)
    value = float(_rounded(attrs["value"], "float32"))
    ctx.require("ValueTensor" in inputs or _holds(dtype, value), f"{value} does not fit {dtype}")
    if _is_infinite(ctx, inputs, value, dtype):
        return {"Out": _infinities(ctx, value, dtype, shape_of(ctx, x))}
    return {"Out": _like(ctx, x, _fill(ctx, inputs, value, dtype), shape_of(ctx, x))}


@converter("fill_constant_batch_size_like")
def fill_constant_batch_size_like(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, shape = inputs["Input"], extents(ctx, attrs["shape"])
    source, place = attrs["input_dim_idx"], attrs["output_dim_idx"]
    dtype, value = _dtype(ctx, attrs), attrs["value"]
    ctx.require(_holds(dtype, value), f"{value} does not fit {dtype}")
    ctx.require(0 <= source < ctx.rank(x) and 0 <= place < len(shape), "an axis is out of range")
    _require_shape(ctx, shape[:place] + shape[place + 1 :])
    if ctx.implicit_batch and (source or place):
        raise Unsupported("implicit batch gives each output the input's axis 0, in the same place")
    shape[place : place + 1] = [] if ctx.implicit_batch else [shape_of(ctx, x)[source]]
    if _is_infinite(ctx, inputs, value, dtype):
        return {"Out": _infinities(ctx, value, dtype, shape)}
    return {"Out": _like(ctx, x, _constant(ctx, [value], dtype), shape)}


@converter("assign_value")
def assign_value(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    shape, values = attrs["shape"], attrs["values"]
    _require_shape(ctx, extents(ctx, shape))
    ctx.require(len(values) >= math.prod(shape), "there are too few values for the shape")
    dtype, array = _dtype(ctx, attrs), np.reshape(values[: math.prod(shape)], shape)
    return {"Out": _constant(ctx, np.trunc(array) if dtype == "bool" else array, dtype)}


@converter("full_int_array")
def full_int_array(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _constant(ctx, attrs["value"], _dtype(ctx, attrs, ("int32", "int64")))}


@converter("range")
def arange(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    dtype = _dtype(ctx, attrs, NUMBERS)
    known = {name: _rounded(attrs[name], dtype).item() for name in _BOUNDS if name.title() not in inputs}
    ctx.require(all(map(math.isfinite, known.values())), "the bounds must be finite")
    ctx.require(known.get("step") != 0, "the step must not be 0")
    if inputs:
        return {"Out": _counted(ctx, inputs, known, dtype)}
    start, end, step = known.values()
    steps = (
        (np.float32(end) - np.float32(start)) / np.float32(step)
        if dtype in FLOATS
        else -((start - end) // step)
    )
    return {"Out": _constant(ctx, start + step * np.arange(math.ceil(steps)), dtype)}


def _counted(ctx: Context, inputs: Inputs, known: dict[str, Any], dtype: str) -> Tensor:
    """Shape arithmetic is in integers, so the length is found with all three bounds scaled to those."""
    scale = max((float(each).as_integer_ratio()[1] for each in known.values()), default=1)
    bounds = {name: Extent(ctx, int(each * scale)) for name, each in known.items()}
    firsts = {}
    for slot in inputs:
        given = overridden(ctx, inputs, [slot], ())
        ctx.require(len(given) == 1, f"{slot} must hold one number")
        bounds[slot.lower()], firsts[slot.lower()] = given[0] * scale, ctx.pack([given[0].size])
    largest = max(abs(each) for slot in inputs for (each,) in ctx.value_ranges[slot])
    if scale > _FINEST or (dtype in FLOATS and largest > 2 / float(ml_dtypes.finfo(DTYPES[dtype]).eps)):
        raise Unsupported("shape arithmetic cannot round a run-time length as floats do")
    start, end, step = (bounds[name] for name in _BOUNDS)
    step.is_zero().require_equal(0, "the step must not be 0")
    # Its sign is moved, and it is kept from 0, so that the division is one that every TensorRT agrees on.
    distance = (end - start) * (step.is_negative() * -2 + 1)
    count = (distance.at_least(0) + abs(step).at_least(1) - 1) // abs(step).at_least(1)
    wide = "float32" if dtype in FLOATS else _carried(ctx, dtype)
    first, stride = (
        ctx.cast(firsts[name], wide) if name in firsts else ctx.constant([known[name]], wide)
        for name in ("start", "step")
    )
    ctx.needs_fp32 = True
    return ctx.cast(linspace(ctx, count, ctx.reshape(first, []), stride), _carried(ctx, dtype))


def linspace(ctx: Context, count: Extent, first: Tensor, stride: Tensor) -> Tensor:
    """A Fill in the dtype of `first`, which is 0-D. `stride` has shape [1]."""
    output_type = [first.dtype] if ctx.features.strong_typing else []
    layer = ctx.network.add_fill((1,), ctx.trt.FillOperation.LINSPACE, *output_type)
    for position, tensor in enumerate((ctx.pack([count.size]), first, stride)):
        layer.set_input(position, tensor)
    if not output_type and ctx.dtype(first) == "int32":
        layer.set_output_type(0, first.dtype)
    return layer.get_output(0)


def _dtype(ctx: Context, attrs: Attrs, allowed: Sequence[str] = tuple(DTYPES)) -> str:
    dtype = dtype_named(attrs["dtype"])
    if attrs["dtype"] in FOREIGN_DTYPE_CODES:
        raise Unsupported(f"TensorRT has no plain {dtype} tensors")
    ctx.require(dtype in allowed, f"the dtype must be one of {', '.join(allowed)}, not {dtype}")
    return dtype


def _carried(ctx: Context, dtype: str) -> str:
    return ctx.features.index_dtype if dtype == "int64" else dtype


def _require_shape(ctx: Context, shape: Sequence[Extent]) -> None:
    ctx.require(len(shape) <= 9, "the rank may be 9 at most")
    for size in shape:
        size.require_above(-1, "a size must not be negative")
    if len(shape) > MAX_RANK:
        raise Unsupported(f"TensorRT has no rank above {MAX_RANK}")


def _holds(dtype: str, value: float) -> bool:
    """Paddle lets NaN and the infinities through."""
    if not math.isfinite(value):
        return True
    if dtype in FLOATS:
        return abs(value) <= float(ml_dtypes.finfo(DTYPES[dtype]).max)
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return float(low) <= value <= float(high)


@np.errstate(all="ignore")
def _rounded(values: Any, dtype: str) -> Array:
    """Paddle's 16-bit floats are made from a float32."""
    array = np.asarray(values)
    return (array.astype(np.float32) if DTYPES[dtype].itemsize == 2 else array).astype(DTYPES[dtype])


def _constant(ctx: Context, values: Any, dtype: str) -> Tensor:
    """TensorRT 8 has no bool weights, and sees that a tensor is fp16 only by a cast."""
    array, carried = _rounded(values, dtype), _carried(ctx, dtype)
    if carried != dtype and (array.astype(carried) != array).any():
        raise Lacking("this TensorRT has no plain int64 tensors, and int32 does not hold these values")
    if dtype == "float32" and not np.array_equal(_rounded(array, "float16"), array, equal_nan=True):
        ctx.needs_fp32 = True  # TensorRT has a rule of its own by which it rounds weights.
    stored = "float32" if dtype in FLOATS else "int32" if dtype == "bool" else carried
    return ctx.cast(ctx.constant(array.astype(stored), stored), carried)


def _fill(ctx: Context, inputs: Inputs, value: float, dtype: str) -> Tensor:
    """A tensor of one element."""
    if (given := inputs.get("ValueTensor")) is None:
        return _constant(ctx, [value], dtype)
    product(ctx, shape_of(ctx, given)).require_equal(1, "ValueTensor must hold one number")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch would give each sample a ValueTensor of its own")
    if _carried(ctx, dtype) != dtype and ctx.dtype(given) in FLOATS:
        raise Lacking("this TensorRT has no plain int64 tensors, and int32 does not hold every float")
    ctx.needs_fp32 |= dtype not in FLOATS  # A rounding would change which integer it is.
    return cast(ctx, {"X": given}, {"out_dtype": CODE_OF[_carried(ctx, dtype)]})["Out"]


def _is_infinite(ctx: Context, inputs: Inputs, value: float, dtype: str) -> bool:
    """Whether the fill is a constant that a Slice of stride 0 would turn into 1e38."""
    is_spread = "ValueTensor" not in inputs and not ctx.implicit_batch
    return is_spread and dtype in FLOATS and bool(np.isinf(_rounded(value, dtype)))


def _infinities(ctx: Context, sign: float, dtype: str, shape: Sequence[Extent]) -> Tensor:
    """A whole constant, or else an overflow that rests on a run-time size, and so is never a constant."""
    varying = [each for each in shape if not isinstance(each.size, int)]
    if not varying:
        return _constant(ctx, np.full([each.size for each in shape], sign), dtype)
    infinity = (as_vector(varying[0]).cast("float32") + 128).unary("EXP")
    return _spread(ctx, (infinity if sign > 0 else 0 - infinity).cast(dtype).tensor, shape)


def _spread(ctx: Context, element: Tensor, shape: Sequence[Extent]) -> Tensor:
    one = reshaped(ctx, element, extents(ctx, [1] * len(shape)))
    return window(ctx, one, shape, {}, dict.fromkeys(range(len(shape)), Extent(ctx, 0)))


def _like(ctx: Context, x: Tensor, element: Tensor, shape: Sequence[Extent]) -> Tensor:
    """Under implicit batch a constant has no samples, so it meets a zero from before each one of `x`."""
    if not ctx.implicit_batch:
        return _spread(ctx, element, shape)
    one, flat = Extent(ctx, 1), reshaped(ctx, x, [product(ctx, shape_of(ctx, x))])
    zero = ctx.cast(window(ctx, flat, [one], {0: -one}, mode="FILL"), ctx.dtype(element))
    each = reshaped(ctx, ctx.elementwise("SUB", element, zero), [one] * len(shape))  # A sum would lose -0.
    return window(ctx, each, shape, {}, mode="WRAP")

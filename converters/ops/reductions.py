import functools
import math

import numpy as np

from converters.context import Context, Size
from converters.extents import Extent, product, shape_of
from converters.moving import filled, reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS, Term
from converters.versions import Tensor
from reference.dtypes import DTYPE_CODES
from reference.errors import Unsupported

_EXACT_BITS = 24
"""TensorRT 8's Reduce rounds int32 as a float."""


def reduce(ctx: Context, x: Tensor, operation: str, axes: list[int], keep_dim: bool) -> Tensor:
    if not len(x.shape):
        return ctx.reshape(x, [])
    if ctx.dtype(x) != "int32":
        return _layer(Term(ctx, x), operation, axes, keep_dim).tensor
    exactly = {"SUM": _sum_by_digits, "PROD": _product_by_halves}.get(operation, extreme_by_digits)
    result = exactly(Term(ctx, x), operation, axes).tensor
    kept = [size for axis, size in enumerate(shape_of(ctx, x)) if axis not in axes]
    return result if keep_dim else reshaped(ctx, result, kept)


def _layer(x: Term, operation: str, axes: list[int], keep_dim: bool = True) -> Term:
    kind, mask = getattr(x.ctx.trt.ReduceOperation, operation), sum(1 << axis for axis in axes)
    return Term(x.ctx, x.ctx.network.add_reduce(x.tensor, kind, mask, keep_dim).get_output(0))


def _largest(ctx: Context) -> tuple[int, ...]:
    return ctx.shape_ranges["X"][1][ctx.implicit_batch :]


def _sum_by_digits(x: Term, operation: str, axes: list[int]) -> Term:
    """Of a tensor like X."""
    return exact_sum(x, axes, math.prod(_largest(x.ctx)[axis] for axis in axes))


def exact_sum(x: Term, axes: list[int], most_terms: int) -> Term:
    """Of int32, in digits so small that their sums are exact. The axes stay."""
    width = _EXACT_BITS - most_terms.bit_length()
    if width < 1:
        raise Unsupported("an int32 sum of 2^23 terms or more would be rounded")
    sums = []
    for _ in range(31 // width):
        rest = x.binary("FLOOR_DIV", 1 << width)
        sums.append(_layer(x - rest * (1 << width), "SUM", axes))
        x = rest
    return functools.reduce(lambda high, low: high * (1 << width) + low, sums[::-1], _layer(x, "SUM", axes))


def extreme_by_digits(x: Term, operation: str, axes: list[int], may_round: bool = False) -> Term:
    """The best upper half, and then the best lower half among those that have it.

    If the division `may_round` as a float, a lower half can be negative, so the others move twice as far.
    """
    high = x.binary("FLOOR_DIV", 1 << 16)
    best = _layer(high, operation, axes)
    upper, behind = best * (1 << 16), (high - best).clamp(-1, 1)
    return upper + _layer(x - (high - (behind * 2 if may_round else behind)) * (1 << 16), operation, axes)


def _product_by_halves(x: Term, operation: str, axes: list[int]) -> Term:
    """Of a tensor like X."""
    ctx, shape = x.ctx, shape_of(x.ctx, x.tensor)
    for axis in axes:
        length = 1 << max(_largest(ctx)[axis] - 1, 0).bit_length()
        shape[axis] = Extent(ctx, length)
        x = Term(ctx, filled(ctx, x.tensor, shape, {axis: Extent(ctx, 0)}, 1))
        while length > 1:
            length //= 2
            shape[axis] = Extent(ctx, length)
            x = _part(x, shape, axis, 0, length).binary(operation, _part(x, shape, axis, length, length))
    return x


def _part(x: Term, shape: list[Extent], axis: int, start: int, length: int) -> Term:
    """A builder's time doubles with each fold that it fuses. TensorRT 8 fuses Gather, later ones Slice."""
    ctx = x.ctx
    if ctx.features.implicit_batch:
        return Term(ctx, window(ctx, x.tensor, shape, {axis: Extent(ctx, start)}))
    places = ctx.constant(np.arange(start, start + length), "int32")
    return Term(ctx, ctx.network.add_gather(x.tensor, places, axis).get_output(0))


def accumulator(ctx: Context, x: Tensor) -> Tensor:
    """Paddle accumulates 16-bit floats in fp32, where TensorRT is free not to."""
    if ctx.dtype(x) not in FLOATS:
        return x
    ctx.needs_fp32 = True
    return ctx.cast(x, "float32")


def spread(ctx: Context, sizes: list[Size], like: Tensor) -> Tensor:
    """Sizes along the last axis of an integer tensor that broadcasts against `like`."""
    shape = [*[1] * (len(like.shape) - 1), len(sizes)] if len(like.shape) else []
    if all(isinstance(size, int) for size in sizes):
        return ctx.constant(np.reshape(sizes, shape), ctx.dtype(like))
    return ctx.reshape(ctx.cast(ctx.pack(sizes), ctx.dtype(like)), shape)


def reduced_axes(ctx: Context, x: Tensor, attrs: Attrs) -> list[int]:
    axes = [ctx.axis(axis, x) for axis in attrs["dim"]]
    ctx.require(len(set(axes)) == len(axes), f"dim must name no axis twice: {attrs['dim']}")
    if attrs["reduce_all"] or not axes:
        axes = [ctx.axis(axis, x) for axis in range(ctx.rank(x))]
    ctx.require_visible(min(axes, default=0))
    return axes


def _count(ctx: Context, x: Tensor, axes: list[int]) -> Size:
    return product(ctx, [size for axis, size in enumerate(shape_of(ctx, x)) if axis in axes]).size


def _accumulated(ctx: Context, x: Tensor, operation: str, axes: list[int], attrs: Attrs) -> Tensor:
    return ctx.cast(reduce(ctx, accumulator(ctx, x), operation, axes, attrs["keep_dim"]), ctx.dtype(x))


@converter("reduce_sum")
def reduce_sum(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, code = inputs["X"], attrs["out_dtype"]
    axes = reduced_axes(ctx, x, attrs)
    ctx.require(code < 0 or code in DTYPE_CODES, f"unknown out_dtype {code}")
    dtype = DTYPE_CODES.get(code, ctx.dtype(x) if ctx.dtype(x) in FLOATS else "int64")
    terms = ctx.cast(x, dtype)
    if dtype == "bool":
        terms = ctx.cast(terms, "int32")
    return {"Out": ctx.cast(_accumulated(ctx, terms, "SUM", axes, attrs), dtype)}


@converter("reduce_prod")
def reduce_prod(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    ctx.require_dtype(x, *NUMBERS)
    return {"Out": _accumulated(ctx, x, "PROD", reduced_axes(ctx, x, attrs), attrs)}


@converter("reduce_mean")
def reduce_mean(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    dtype, axes = ctx.require_dtype(x, *NUMBERS, "bool"), reduced_axes(ctx, x, attrs)
    if dtype in FLOATS:
        return {"Out": _accumulated(ctx, x, "AVG", axes, attrs)}
    if dtype == "bool":
        return {"Out": ctx.cast(_accumulated(ctx, ctx.cast(x, "float32"), "AVG", axes, attrs), dtype)}
    if "int64" not in ctx.features.dtypes:
        raise Unsupported("this TensorRT has no int64 to hold a sum of integers")
    total = reduce(ctx, ctx.cast(x, "int64"), "SUM", axes, attrs["keep_dim"])
    count = ctx.compute("MAX", _count(ctx, x, axes), 1)
    return {"Out": ctx.cast(ctx.elementwise("DIV", total, spread(ctx, [count], total)), dtype)}


def _extreme(ctx: Context, x: Tensor, operation: str, attrs: Attrs) -> Tensor:
    keep_dim = attrs["keep_dim"]
    dtype, axes = ctx.require_dtype(x, *NUMBERS), reduced_axes(ctx, x, attrs)
    ctx.require(ctx.compute("LESS", 0, _count(ctx, x, axes)), "a reduced axis must not be empty")
    if dtype not in FLOATS or not len(x.shape):
        return reduce(ctx, x, operation, axes, keep_dim)
    wide = accumulator(ctx, x)
    best = reduce(ctx, wide, operation, axes, keep_dim)
    # MAX and MIN drop NaN, and a sum keeps it.
    nan_or_zero = reduce(ctx, Term(ctx, wide).nan_or_zero().tensor, "SUM", axes, keep_dim)
    return ctx.cast(ctx.elementwise("SUM", best, nan_or_zero), dtype)


@converter("reduce_max")
def reduce_max(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _extreme(ctx, inputs["X"], "MAX", attrs)}


@converter("reduce_min")
def reduce_min(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _extreme(ctx, inputs["X"], "MIN", attrs)}

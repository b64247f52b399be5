"""Layers that count, sum and pick, on terms."""

from collections.abc import Sequence

import numpy as np

from converters.context import Context, Size
from converters.extents import Extent
from converters.moving import window
from converters.terms import Term
from converters.versions import Tensor


def reshape(term: Term, *sizes: Extent | Size) -> Term:
    plain = [each.size if isinstance(each, Extent) else each for each in sizes]
    return Term(term.ctx, term.ctx.reshape(term.tensor, plain))


def transpose(term: Term, *order: int) -> Term:
    return Term(term.ctx, term.ctx.transpose(term.tensor, order))


def table(ctx: Context, values: Sequence[float], axis: int, rank: int, dtype: str = "float32") -> Term:
    """A constant that lies along one axis."""
    shape = [len(values) if each == axis % rank else 1 for each in range(rank)]
    return Term(ctx, ctx.constant(np.reshape(values, shape), dtype))


def counting(size: Extent, largest: int, axis: int, rank: int, dtype: str = "float32") -> Term:
    """0, 1, ... along one axis, whose size the profile keeps within `largest`."""
    ctx = size.ctx
    if isinstance(size.size, int):
        return table(ctx, range(size.size), axis, rank, dtype)
    shape = [size if each == axis % rank else Extent(ctx, 1) for each in range(rank)]
    return Term(ctx, window(ctx, table(ctx, range(largest), axis, rank, dtype).tensor, shape, {}))


def numbers(ctx: Context, sizes: Sequence[Extent], rank: int, dtype: str = "float32") -> Term:
    """Sizes as data, along the last axis."""
    plain = [each.size for each in sizes]
    if all(isinstance(each, int) for each in plain):
        return table(ctx, plain, -1, rank, dtype)
    return reshape(Term(ctx, ctx.pack(plain)), *[1] * (rank - 1), len(plain)).cast(dtype)


def take(term: Term, indices: Term, axis: int = 0) -> Term:
    return Term(term.ctx, term.ctx.network.add_gather(term.tensor, indices.tensor, axis).get_output(0))


def reduce(term: Term, operation: str, axis: int, keep: bool = False) -> Term:
    ctx, mask = term.ctx, 1 << axis % len(term.tensor.shape)
    layer = ctx.network.add_reduce(term.tensor, getattr(ctx.trt.ReduceOperation, operation), mask, keep)
    return Term(ctx, layer.get_output(0))


def product_of(left: Term, right: Term) -> Term:
    plain = left.ctx.trt.MatrixOperation.NONE
    layer = left.ctx.network.add_matrix_multiply(left.tensor, plain, right.tensor, plain)
    return Term(left.ctx, layer.get_output(0))


def membership(ctx: Context, counts: Tensor, total: Extent, largest: int) -> Term:
    """Of [images, boxes]: 1 where the box is among those that RoisNum gives to the image, and else 0."""
    ctx.require_dtype(counts, "int32", "int64")
    ctx.require(len(counts.shape) == 1, "RoisNum must be a vector")
    batch, most = Extent(ctx, ctx.sizes(counts)[0]), ctx.shape_ranges["RoisNum"][1][0]
    sizes = Term(ctx, counts).cast("float32")
    is_earlier = (counting(batch, most, 0, 2) - counting(batch, most, 1, 2)).clamp(0, 1)
    starts = reduce(is_earlier * reshape(sizes, 1, batch), "SUM", 1, keep=True)
    places = counting(total, largest, 1, 2) - starts
    return (places + 1).binary("MIN", reshape(sizes, batch, 1) - places).clamp(0, 1)

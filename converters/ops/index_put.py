"""Each row of the output looks for the writes that are meant for it.

Scatter cannot add, and is not defined for an index that repeats.
"""

import functools
import math

from converters.context import Context
from converters.extents import Extent, extents, product, shape_of
from converters.moving import filled, joined, reshaped
from converters.ops.reductions import exact_sum
from converters.registry import Attrs, Inputs, converter
from converters.spreading import as_vector, broadcast_to, coincide, positions
from converters.terms import Term, widened
from converters.versions import Tensor
from reference.errors import Unsupported

_MOST_PAIRS = 2**28
"""Of a row and a write, each of which takes memory."""
_MOST_WRITES = 2**23
"""TensorRT 8's Reduce rounds int32 as a float."""


@converter("index_put")
def index_put(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, indices, value = inputs["x"], inputs["indices"], inputs["value"]
    ctx.require(ctx.rank(x) <= 6, "the rank may be 6 at most")
    ctx.require_dtype(value, ctx.dtype(x))
    masks = [each for each in indices if ctx.require_dtype(each, "int32", "int64", "bool") == "bool"]
    depth = len(indices) + sum(ctx.rank(each) - 1 for each in masks)
    ctx.require(depth <= ctx.rank(x), "there are more indices than axes")
    ctx.require(all(map(ctx.rank, masks)) and any(map(ctx.rank, indices)), "an index must not be 0-D here")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch hides axis 0, which the first index picks from")
    ctx.needs_fp32 = True  # The builder could round the value alone.
    if all(math.prod(shape) == 1 for shape in ctx.shape_ranges["value"]):
        value = ctx.reshape(value, [])
    put = _by_mask if masks else _by_integers
    return {"out": put(ctx, x, indices, value, attrs["accumulate"])}


def _by_mask(ctx: Context, x: Tensor, indices: list[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    mask, shape = indices[0], shape_of(ctx, x)
    depth = len(mask.shape)
    if len(indices) > 1:
        raise Unsupported("how many elements a mask picks depends on its data, so it must be the only index")
    if ctx.shape_ranges["indices.0"] != tuple(each[:depth] for each in ctx.shape_ranges["x"]):
        raise Unsupported("a mask must have the shape of the axes that it picks from")
    for size, wanted in zip(shape_of(ctx, mask), shape, strict=False):
        size.require_equal(wanted, "the mask must have the shape of the axes that it picks from")
    if len(value.shape) == len(shape) - depth + 1 and ctx.shape_ranges["value"][1][0] > 1:
        raise Unsupported("how many elements a mask picks depends on its data, so they must share one value")
    one, tail = Extent(ctx, 1), shape[depth:]
    new = Term(ctx, reshaped(ctx, broadcast_to(ctx, value, [one, *tail], "value"), [one] * depth + tail))
    old, picked = Term(ctx, x), Term(ctx, reshaped(ctx, mask, shape[:depth] + [one] * len(tail)))
    return picked.select(widened(Term.__add__, old, new) if accumulate else new, old).tensor


def _by_integers(ctx: Context, x: Tensor, indices: list[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    """X counts as a matrix, with a row for each coordinate that the indices can hold."""
    shape, depth = shape_of(ctx, x), len(indices)
    picks = _common_shape(ctx, indices)
    rows, writes, width = (product(ctx, each) for each in (shape[:depth], picks, shape[depth:]))
    largest = ctx.shape_ranges["x"][1]
    most_rows, most_writes = math.prod(largest[:depth]), _most_writes(ctx, depth) + 1
    if (
        most_writes >= _MOST_WRITES
        or most_writes * (math.prod(largest) if accumulate else most_rows) > _MOST_PAIRS
    ):
        raise Unsupported("there are too many writes to match each against every row")
    old = reshaped(ctx, x, [rows, width])
    new = reshaped(ctx, broadcast_to(ctx, value, picks + shape[depth:], "value"), [writes, width])
    targets = _targets(ctx, indices, picks, shape)
    if any(each.is_always(0) for each in (rows, writes, width)):
        return x

    # The writes count from 1, after one that is meant for no row.
    one, before = Extent(ctx, 1), Extent(ctx, -1)
    own = positions(ctx, rows, most_rows)
    targets, numbers = (
        Term(ctx, reshaped(ctx, each, [one, writes + 1]))
        for each in (
            filled(ctx, targets.tensor, [writes + 1], {0: before}, -1),
            positions(ctx, writes + 1, most_writes).tensor,
        )
    )
    matches = coincide(Term(ctx, reshaped(ctx, own.tensor, [rows, one])), targets) * numbers
    if accumulate:
        added = functools.partial(_added, matches, [writes + 1, width], most_writes)
        return reshaped(ctx, widened(added, Term(ctx, old), Term(ctx, new)).tensor, shape)
    last = _reduced(matches, "MAX")
    sources = own + last.binary("MIN", 1) * (as_vector(rows - 1) + last - own)
    out = ctx.network.add_gather(joined(ctx, [old, new], 0), sources.tensor, 0).get_output(0)
    return reshaped(ctx, out, shape)


def _common_shape(ctx: Context, indices: list[Tensor]) -> list[Extent]:
    """What they broadcast to, if they do."""
    rank = max(len(each.shape) for each in indices)
    first, *others = (extents(ctx, [1] * (rank - len(each.shape))) + shape_of(ctx, each) for each in indices)
    for other in others:
        first = [a + (a - 1).is_zero() * (b - 1) for a, b in zip(first, other, strict=True)]
    return first


def _most_writes(ctx: Context, depth: int) -> int:
    shapes = [ctx.shape_ranges[f"indices.{place}"][1][::-1] for place in range(depth)]
    rank = max(map(len, shapes))
    return math.prod(max(shape[axis] for shape in shapes if axis < len(shape)) for axis in range(rank))


def _targets(ctx: Context, indices: list[Tensor], picks: list[Extent], shape: list[Extent]) -> Term:
    """The row of each write, as a vector."""
    row = None
    for index, size in zip(indices, shape, strict=False):
        spread = broadcast_to(ctx, ctx.cast(index, "int32"), picks, "an index")
        given, length = Term(ctx, reshaped(ctx, spread, [product(ctx, picks)])), as_vector(size)
        from_start = given - given.clamp(-1, 0) * length
        row = from_start if row is None else row * length + from_start
    assert row
    return row


def _added(matches: Term, padded: list[Extent], most_writes: int, old: Term, new: Term) -> Term:
    """A write that is not meant for a row counts as one of zeros. A product with 0 would spread NaN."""
    ctx = old.ctx
    table = filled(ctx, new.tensor, padded, {0: Extent(ctx, -1)}, 0)
    terms = Term(ctx, ctx.network.add_gather(table, matches.tensor, 0).get_output(0))
    if terms.dtype != "int32":
        return old + _reduced(terms, "SUM")
    return old + Term(ctx, ctx.reshape(exact_sum(terms, [1], most_writes).tensor, ctx.sizes(old.tensor)))


def _reduced(x: Term, operation: str) -> Term:
    """Along the writes."""
    kind = getattr(x.ctx.trt.ReduceOperation, operation)
    return Term(x.ctx, x.ctx.network.add_reduce(x.tensor, kind, 1 << 1, False).get_output(0))

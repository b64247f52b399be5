"""Tensors that are made to fit a shape, which may be known only when the engine runs."""

from collections.abc import Sequence

import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.moving import reshaped, stretched, window
from converters.terms import Term
from converters.versions import Tensor


def broadcast_to(ctx: Context, x: Tensor, shape: Sequence[Extent], name: str) -> Tensor:
    """From the last axis. It rejects an `x` that does not fit."""
    message = f"{name} does not broadcast to the shape that it must have"
    ctx.require(len(x.shape) <= len(shape), message)
    own = extents(ctx, [1] * (len(shape) - len(x.shape))) + shape_of(ctx, x)
    for old, new in zip(own, shape, strict=True):
        if not old.is_always(1):
            ((old - 1).at_most(1) * (old - new).at_most(1).at_least(-1)).require_equal(0, message)
    return stretched(ctx, x if len(x.shape) == len(own) else reshaped(ctx, x, own), shape)


def positions(ctx: Context, length: Extent, longest: int) -> Term:
    """0, 1, 2 and so on, as an int32 vector. `longest` bounds a length that varies."""
    if isinstance(length.size, int):
        return Term(ctx, ctx.constant(np.arange(length.size), "int32"))
    return Term(ctx, window(ctx, ctx.constant(np.arange(max(longest, 1)), "int32"), [length], {}))


def as_vector(size: Extent) -> Term:
    """A size as an int32 vector of one element, to compute with data."""
    ctx = size.ctx
    if isinstance(size.size, int):
        return Term(ctx, ctx.constant([size.size], "int32"))
    return Term(ctx, size.size).cast("int32")


def coincide(a: Term, b: Term) -> Term:
    """1 where two integers are equal, and else 0. Implicit batch has no EQUAL."""
    return 1 - abs(a - b).binary("MIN", 1)

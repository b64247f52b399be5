"""Paddle's `axis` broadcasting of X against Y."""

import functools
from collections.abc import Callable

from converters.context import Context, Size
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS, Term, applied
from converters.versions import Tensor
from reference.errors import InvalidInput, Unsupported

Formula = Callable[[Term, Term], Term]


def binary_op(op: str, formula: Formula, dtypes: tuple[str, ...] = NUMBERS) -> None:
    @converter(op)
    def convert(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
        return applied(ctx, formula, *map(ctx.unrounded, operands(ctx, inputs, attrs["axis"], dtypes)))


def operands(ctx: Context, inputs: Inputs, axis: int, dtypes: tuple[str, ...]) -> list[Tensor]:
    """X and Y, checked and at one rank."""
    x, y = inputs["X"], inputs["Y"]
    dtype = ctx.require_dtype(x, *dtypes)
    if ctx.dtype(y) != dtype and {dtype, ctx.dtype(y)} <= set(FLOATS):
        raise Unsupported("promotion between float dtypes is left to a cast op")
    ctx.require_dtype(y, dtype)
    rank, spare = max(ctx.rank(x), ctx.rank(y)), abs(ctx.rank(x) - ctx.rank(y))
    if not spare and axis not in (-1, 0):
        for a, b in zip(ctx.sizes(x), ctx.sizes(y), strict=True):
            ctx.require(
                _any_equal(ctx, (a, b)), f"axis {axis} suits operands of one rank only if of one shape"
            )
    if spare and not -1 <= axis <= min(spare, rank - 1):
        raise InvalidInput(f"axis {axis} does not suit the ranks {ctx.rank(x)} and {ctx.rank(y)}")
    before = spare if axis == -1 or not spare else axis
    if ctx.implicit_batch:
        batches = {tuple(shape[0] for shape in ctx.shape_ranges[slot]) for slot in ("X", "Y")}
        if before or len(batches) > 1:
            raise Unsupported("implicit batch cannot broadcast along axis 0")
    x, y = (
        each
        if ctx.rank(each) == rank
        else ctx.reshape(each, [1] * before + ctx.sizes(each) + [1] * (spare - before))
        for each in (x, y)
    )
    # TensorRT checks the dynamic axes itself.
    for a, b in zip(x.shape, y.shape, strict=True):
        ctx.require(a == b or abs(a) == 1 or abs(b) == 1, f"{x.shape} and {y.shape} do not broadcast")
    return [x, y]


def require_broadcast_from_the_end(ctx: Context, x: Tensor, y: Tensor) -> None:
    for a, b in zip(reversed(ctx.sizes(x)), reversed(ctx.sizes(y)), strict=False):
        ctx.require(_any_equal(ctx, (a, b), (a, 1), (b, 1)), "the shapes must broadcast without `axis` too")


def _any_equal(ctx: Context, *pairs: tuple[Size, Size]) -> Size:
    known = [(a, b) for a, b in pairs if isinstance(a, int) and isinstance(b, int)]
    if (holds := any(a == b for a, b in known)) or len(known) == len(pairs):
        return holds
    tests = (ctx.elementwise("EQUAL", ctx.pack([a]), ctx.pack([b])) for a, b in pairs)
    return functools.reduce(functools.partial(ctx.elementwise, "OR"), tests)

"""TensorRT has logic only for bool, so integers are taken apart by division."""

import functools

import numpy as np

from converters.broadcasting import operands
from converters.context import Context
from converters.extents import Extent, shape_of
from converters.moving import reshaped
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term, applied
from converters.versions import Tensor
from reference.errors import Unsupported

_DTYPES = ("int32", "int64", "bool")
_WIDTH = 16
"""The bits of one sum. TensorRT 8's Reduce rounds int32 as a float."""


def _require_kernel(ctx: Context, x: Tensor) -> str:
    dtype = ctx.require_dtype(x, *_DTYPES)
    if ctx.implicit_batch and dtype == "bool":
        raise Unsupported("implicit batch has no kernels for bool")
    return dtype


def _low_bits(x: Term, powers: Term) -> Term:
    """Along the last axis. Division that rounds down shifts a negative number as two's complement does."""
    shifted = x.binary("FLOOR_DIV", powers)
    return shifted - shifted.binary("FLOOR_DIV", 2) * 2


def _split(x: Term) -> tuple[Term, Term]:
    """The upper digits, and a small number with the lowest. TensorRT 8 may round a quotient as a float."""
    high = x.binary("FLOOR_DIV", 1 << _WIDTH)
    low = x - high * (1 << _WIDTH)
    return high + low.binary("FLOOR_DIV", 1 << _WIDTH), low


def _bit_by_bit(operation: str, x: Term, y: Term) -> Term:
    ctx, dtype, rank = x.ctx, x.dtype, len(x.tensor.shape)
    x, y = (
        Term(ctx, reshaped(ctx, each.tensor, [*shape_of(ctx, each.tensor), Extent(ctx, 1)]))
        for each in (x, y)
    )
    unsigned = 2 ** np.arange(_WIDTH).reshape([1] * rank + [_WIDTH])
    signed = np.where(unsigned == unsigned.max(), -unsigned, unsigned)
    powers, top_powers = (Term(ctx, ctx.constant(each, dtype)) for each in (unsigned, signed))

    def digit(x: Term, y: Term, weights: Term) -> Term:
        terms = _low_bits(x, powers).binary(operation, _low_bits(y, powers)) * weights
        layer = ctx.network.add_reduce(terms.tensor, ctx.trt.ReduceOperation.SUM, 1 << rank, False)
        return Term(ctx, layer.get_output(0))

    lower = []
    for _ in range(np.iinfo(dtype).bits // _WIDTH - 1):
        (x, low_x), (y, low_y) = _split(x), _split(y)
        lower.append(digit(low_x, low_y, powers))
    return functools.reduce(
        lambda high, low: high * (1 << _WIDTH) + low, lower[::-1], digit(x, y, top_powers)
    )


def _binary(of_bool: str, of_bits: str, ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    is_bool = _require_kernel(ctx, inputs["X"]) == "bool"
    return applied(
        ctx,
        lambda x, y: x.binary(of_bool, y) if is_bool else _bit_by_bit(of_bits, x, y),
        *operands(ctx, inputs, -1, _DTYPES),
    )


converter("bitwise_and")(functools.partial(_binary, "AND", "MIN"))
converter("bitwise_or")(functools.partial(_binary, "OR", "MAX"))


@converter("bitwise_not")
def bitwise_not(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    is_bool = _require_kernel(ctx, inputs["X"]) == "bool"
    return applied(ctx, lambda x: x.unary("NOT") if is_bool else -1 - x, inputs["X"])

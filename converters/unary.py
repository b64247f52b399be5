"""Ops of one tensor, element by element."""

import functools
from collections.abc import Callable

from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, applied, widened
from converters.versions import Tensor

Formula = Callable[[Term, Attrs], Term]


def unary_op(op: str, formula: Formula, dtypes: tuple[str, ...] = FLOATS, in_fp32: bool = False) -> None:
    @converter(op)
    def convert(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
        ctx.require_dtype(inputs["X"], *dtypes)

        def of(x: Term) -> Term:
            return formula(x, attrs)

        return applied(ctx, functools.partial(widened, of) if in_fp32 else of, inputs["X"])

import functools

from converters.broadcasting import Formula, operands, require_broadcast_from_the_end
from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS, Term, applied, widened
from converters.versions import Tensor
from reference.errors import Unsupported


def _comparison(op: str, formula: Formula) -> None:
    @converter(op)
    def convert(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
        if ctx.implicit_batch:
            raise Unsupported("implicit batch has no comparisons")
        ranks = sorted(ctx.rank(each) for each in inputs.values())
        axis = -1 if ranks == [0, attrs["axis"]] else attrs["axis"]  # A 0-D operand may follow the last axis.
        x, y = operands(ctx, inputs, axis, (*NUMBERS, "bool"))
        if axis != -1:
            require_broadcast_from_the_end(ctx, inputs["X"], inputs["Y"])
        return applied(ctx, functools.partial(widened, formula) if ctx.dtype(x) == "bool" else formula, x, y)


def _nearly_equal(x: Term, y: Term) -> Term:
    """The difference of two equal infinities is NaN."""
    return x.binary("EQUAL", y).binary("OR", abs(x - y).binary("LESS", 1e-15))


def _equal(x: Term, y: Term) -> Term:
    """Paddle's equal has a tolerance, which is finer than fp16."""
    return widened(_nearly_equal, x, y) if x.dtype in ("float32", "bfloat16") else x.binary("EQUAL", y)


_comparison("equal", _equal)
_comparison("less_than", lambda x, y: x.binary("LESS", y))
_comparison("greater_than", lambda x, y: x.binary("GREATER", y))
_comparison("not_equal", lambda x, y: _equal(x, y).unary("NOT"))
# The negation of the opposite comparison would be true of NaN.
_comparison("less_equal", lambda x, y: x.binary("LESS", y).binary("OR", x.binary("EQUAL", y)))
_comparison("greater_equal", lambda x, y: x.binary("GREATER", y).binary("OR", x.binary("EQUAL", y)))

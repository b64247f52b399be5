import functools

from converters.broadcasting import operands
from converters.context import Context
from converters.ops.reductions import reduce, reduced_axes
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS, Term, applied
from converters.versions import Tensor
from reference.errors import Unsupported


def _require_bool(ctx: Context) -> None:
    if ctx.implicit_batch:
        raise Unsupported("implicit batch has no kernels for bool")


def _is_false(x: Term) -> Term:
    return x.unary("NOT") if x.dtype == "bool" else x.binary("EQUAL", 0)


def _is_true(x: Term) -> Term:
    """TensorRT does not say what a Cast makes of NaN, which is true in Paddle."""
    return x if x.dtype == "bool" else _is_false(x).unary("NOT")


def _connective(operation: str, ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    _require_bool(ctx)
    pair = map(ctx.unrounded, operands(ctx, inputs, -1, (*NUMBERS, "bool")))
    return applied(ctx, lambda x, y: _is_true(x).binary(operation, _is_true(y)), *pair)


for _operation in ("AND", "OR", "XOR"):
    converter(f"logical_{_operation.lower()}")(functools.partial(_connective, _operation))


@converter("logical_not")
def logical_not(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    _require_bool(ctx)
    return applied(ctx, _is_false, inputs["X"])


@converter("isnan_v2")
def isnan_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Every number is above 0 or below 1. TensorRT 8 has no ISNAN, and a compiler may fold x == x."""
    ctx.require_dtype(inputs["X"], *NUMBERS)
    _require_bool(ctx)
    return applied(
        ctx, lambda x: x.binary("GREATER", 0).binary("OR", x.binary("LESS", 1)).unary("NOT"), inputs["X"]
    )


def _quantifier(is_any: bool, ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Reduce takes no bool, so it counts the elements that decide. No rounding makes such a count zero."""
    x = inputs["X"]
    ctx.require_dtype(x, "float32", "int32", "int64", "bool")
    _require_bool(ctx)
    axes = reduced_axes(ctx, x, attrs)
    decides = applied(ctx, lambda x: (_is_true if is_any else _is_false)(x).cast("float32"), x)["Out"]
    count = reduce(ctx, decides, "SUM", axes, attrs["keep_dim"])
    return applied(ctx, lambda count: count.binary("GREATER" if is_any else "LESS", 0.5), count)


converter("reduce_any")(functools.partial(_quantifier, True))
converter("reduce_all")(functools.partial(_quantifier, False))

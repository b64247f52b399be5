from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("where_index")
def where_index(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["Condition"]
    ctx.require_dtype(x, *NUMBERS, "bool")
    ctx.require(ctx.rank(x) > 0, "Condition must have an axis")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch has no shapes that depend on data")
    ctx.needs_fp32 = True  # In fp16 a small number is zero.
    by_axis = ctx.network.add_non_zero(x).get_output(0)
    return {"Out": ctx.cast(ctx.transpose(by_axis, [1, 0]), ctx.features.index_dtype)}

import functools
import math

import numpy as np

from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS, Term, applied, widened
from converters.versions import Tensor
from reference.errors import InvalidInput, Unsupported


def _number(x: Term, tensor: Tensor | None, attribute: float, dtype: str) -> Term | float:
    """An attribute, or the tensor that overrides it, as Paddle's kernel for `dtype` reads it."""
    ctx = x.ctx
    if tensor is not None:
        if ctx.implicit_batch:
            raise Unsupported("implicit batch gives each sample its own copy of a tensor")
        ctx.require(set(tensor.shape) <= {1, -1}, f"{tensor.name} must hold one number")
        number = Term(ctx, ctx.reshape(tensor, [1] * len(x.tensor.shape)))
        return (number if dtype in FLOATS else number.cast(dtype)).cast(x.dtype)
    with np.errstate(over="ignore"):
        value = float(np.float32(attribute))
    if dtype in FLOATS:
        return value
    if dtype == "bool":
        return int(value != 0)
    ctx.require(not math.isnan(value), f"NaN does not fit {dtype}")
    return int(max(np.iinfo(dtype).min, min(value, np.iinfo(dtype).max)))


@converter("scale")
def scale(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    dtype = ctx.dtype(inputs["X"])

    def formula(x: Term) -> Term:
        factor = _number(x, inputs.get("ScaleTensor"), attrs["scale"], dtype)
        bias = _number(x, inputs.get("BiasTensor"), attrs["bias"], dtype)
        return x * factor + bias if attrs["bias_after_scale"] else (x + bias) * factor

    return applied(ctx, functools.partial(widened, formula), inputs["X"])


@converter("clip")
def clip(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    dtype = ctx.require_dtype(inputs["X"], *NUMBERS)

    def formula(x: Term) -> Term:
        low = _number(x, inputs.get("Min"), attrs["min"], dtype)
        high = _number(x, inputs.get("Max"), attrs["max"], dtype)
        # An engine cannot assert on data, so a tensor's bound goes unchecked.
        least = -math.inf if isinstance(low, Term) else low
        most = math.inf if isinstance(high, Term) else high
        if not least <= most:
            raise InvalidInput(f"min and max must be set and in order, not {least} and {most}")
        # TensorRT 8 may turn an infinite constant into a finite one.
        clipped = x if low == -math.inf else x.binary("MAX", low)
        clipped = clipped if high == math.inf else clipped.binary("MIN", high)
        return clipped + x.nan_or_zero() if x.is_float else clipped

    return applied(ctx, functools.partial(widened, formula), inputs["X"])

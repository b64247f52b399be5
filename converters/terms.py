"""Pointwise layers, written as arithmetic. Implicit batch has all but the comparisons and `select`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from converters.context import Context
from converters.versions import Tensor

FLOATS = ("float32", "float16", "bfloat16")
NUMBERS = (*FLOATS, "int32", "int64")


@dataclass(frozen=True)
class Term:
    """A tensor whose operators add layers. A number becomes a constant of the tensor's dtype."""

    ctx: Context
    tensor: Tensor

    @property
    def dtype(self) -> str:
        return self.ctx.dtype(self.tensor)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    def like(self, other: "Term | float") -> "Term":
        if isinstance(other, Term):
            return other
        first, *rest = (
            Term(self.ctx, self.ctx.scalar_like(each, self.tensor))
            for each in (_in_short_parts(other) if self.dtype == "float32" else [other])
        )
        return sum(rest, first)

    def binary(self, operation: str, other: "Term | float") -> "Term":
        return Term(self.ctx, self.ctx.elementwise(operation, self.tensor, self.like(other).tensor))

    def unary(self, operation: str) -> "Term":
        layer = self.ctx.network.add_unary(self.tensor, getattr(self.ctx.trt.UnaryOperation, operation))
        return Term(self.ctx, layer.get_output(0))

    def activation(self, kind: str, **parameters: float) -> "Term":
        layer = self.ctx.network.add_activation(self.tensor, getattr(self.ctx.trt.ActivationType, kind))
        for name, value in parameters.items():
            setattr(layer, name, value)
        return Term(self.ctx, layer.get_output(0))

    def cast(self, dtype: str) -> "Term":
        return Term(self.ctx, self.ctx.cast(self.tensor, dtype))

    def __add__(self, other: "Term | float") -> "Term":
        return self.binary("SUM", other)

    def __sub__(self, other: "Term | float") -> "Term":
        return self.binary("SUB", other)

    def __rsub__(self, other: float) -> "Term":
        return self.like(other) - self

    def __mul__(self, other: "Term | float") -> "Term":
        # TensorRT may fold 0 * x to 0, which it is not for NaN or an infinity.
        return self.nan_unless_finite() if other == 0 and self.is_float else self.binary("PROD", other)

    def __truediv__(self, other: "Term | float") -> "Term":
        return self.binary("DIV", other)

    def __abs__(self) -> "Term":
        # TensorRT 8 documents ABS for floats only.
        return self.unary("ABS") if self.is_float else self.binary("MAX", 0 - self)

    def select(self, then: "Term", otherwise: "Term") -> "Term":
        return Term(
            self.ctx, self.ctx.network.add_select(self.tensor, then.tensor, otherwise.tensor).get_output(0)
        )

    def at_least(self, low: "Term | float") -> "Term":
        """NaN gives `low`. What MAX makes of NaN differs between versions, and is not promised."""
        if self.ctx.implicit_batch:
            # Implicit batch has no Select. It ends with TensorRT 8, whose MAX gives its second operand.
            return self.binary("MAX", low)
        low = self.like(low)
        return self.binary("GREATER", low).select(self, low)

    def clamp(self, low: "Term | float", high: "Term | float") -> "Term":
        """NaN may stay, or give a bound."""
        return self.binary("MAX", low).binary("MIN", high)

    def is_positive(self) -> "Term":
        """1 or 0, of an fp32 tensor. Even the smallest normal reaches 1. NaN may stay, or give either."""
        # The first clamp keeps TensorRT from folding the factor into earlier constants, which may overflow.
        return (self.clamp(0, 1) * 2.0**126).binary("MIN", 1)

    def flushed(self) -> "Term":
        """With zero for a subnormal. From rank 4 on, TensorRT 8.6 drops a sum with a constant 0."""
        is_dropped = self.ctx.rank(self.tensor) >= 4 and self.dtype == "float32" and not self.ctx.fp16_inside
        return self + (self.nan_or_zero() if is_dropped else 0)

    def nan_unless_finite(self) -> "Term":
        """Else zero. TensorRT may fold x - x and 0 * x to 0."""
        size = abs(self)
        return (size / (size + 1) * 0.5).unary("FLOOR")

    def nan_or_zero(self) -> "Term":
        """Added to a result, this puts back the NaN that MIN, MAX and CLIP drop. x - x would make inf NaN."""
        return (abs(self.activation("TANH")) * 0.5).unary("FLOOR")


def _in_short_parts(number: float) -> list[float]:
    """In a fused kernel TensorRT 8.5 keeps 7 of the 9 digits that fp32 needs. Another term has the rest."""
    with np.errstate(all="ignore"):
        whole = np.float32(number)
        short = np.float32(f"{whole:.6e}")
        rest = whole - short
    return [float(short), float(rest)] if abs(rest) >= np.finfo(np.float32).tiny else [number]


def widened(formula: Callable[..., Term], *operands: Term) -> Term:
    """Run several layers in fp32, as Paddle's kernels do, and round once. Booleans compute as integers."""
    ctx, dtype = operands[0].ctx, operands[0].dtype
    wide = "float32" if dtype in FLOATS else "int32" if dtype == "bool" else dtype
    ctx.needs_fp32 = True
    result = formula(*(each.cast(wide) for each in operands))
    return result if result.dtype == "bool" else result.cast(dtype)


def applied(ctx: Context, formula: Callable[..., Term], *tensors: Tensor) -> dict[str, Tensor]:
    """The output of a formula, on tensors of one rank. TensorRT 8's Activation and Unary need an axis."""
    if len(tensors[0].shape):
        return {"Out": formula(*(Term(ctx, each) for each in tensors)).tensor}
    vectors = (ctx.unrounded(ctx.reshape(each, [1])) for each in tensors)
    return {"Out": ctx.unrounded(ctx.reshape(applied(ctx, formula, *vectors)["Out"], []))}

"""Paddle's quantisation. Its scale is the number that qmax stands for, and TensorRT's is one step."""

from dataclasses import dataclass

import numpy as np

from converters.context import Context
from converters.terms import Term
from converters.versions import Tensor
from reference.dtypes import Array
from reference.errors import Unsupported

INT8, E4M3, E5M2 = 127, 448, 57344
"""Their values of qmax."""


@dataclass(frozen=True)
class Quantizer:
    """It works on fp32 tensors."""

    ctx: Context
    scale: Array
    """One number, or one for each index of `axis`."""
    axis: int
    """An index into a tensor's shape."""
    qmax: int
    rounds_away: bool

    @property
    def is_fp8(self) -> bool:
        return self.qmax in (E4M3, E5M2) and not self.rounds_away

    @property
    def has_type(self) -> bool:
        """Whether a type of TensorRT holds these levels."""
        return self.qmax == INT8 or (self.qmax == E4M3 and self.is_fp8)

    @property
    def step(self) -> Array:
        return self.scale.astype(np.float64) / self.qmax

    @property
    def factor(self) -> Array:
        scale = self.scale.astype(np.float64)
        return np.asarray(self.qmax / np.where(scale > 1e-30, scale, scale + 1e-6))

    def _aligned(self, numbers: Array, rank: int) -> Array:
        return numbers.reshape([-1 if axis == self.axis else 1 for axis in range(rank)])

    def _operand(self, numbers: Array, x: Term) -> Term | float:
        if numbers.size == 1:
            return float(numbers.item())
        return Term(self.ctx, self.ctx.constant(self._aligned(numbers, len(x.tensor.shape)), "float32"))

    def levels(self, x: Term) -> Term:
        """Integers by arithmetic: a Quantize layer has one range, one way to round and no scale of 0."""
        if self.rounds_away:
            x = x.clamp(self._operand(-self.scale, x), self._operand(self.scale, x))
        steps = x * self._operand(self.factor, x)
        if self.rounds_away:
            size = abs(steps)  # floor(size + 0.5) would round the number below a half up.
            return ((size * 2).unary("FLOOR") - size.unary("FLOOR")) * steps.unary("SIGN")
        if not self.is_fp8:
            return steps.clamp(-self.qmax - 1, self.qmax).unary("ROUND")
        if not self.has_type:
            raise Unsupported("TensorRT's FP8 is e4m3, not e5m2")
        return Term(self.ctx, self._through_type(steps.tensor, np.ones(1)))

    def dequantized(self, levels: Term) -> Term:
        return levels * self._operand(self.step, levels)

    def _through_type(self, x: Tensor, steps: Array) -> Tensor:
        constant = self.ctx.constant(steps if steps.size > 1 else steps.item(), "float32")
        return self.ctx.quantize_dequantize(x, constant, self.axis, fp8=self.is_fp8)

    def snapped(self, x: Tensor, fusible: bool) -> Tensor:
        """Quantised and dequantised. If `fusible`, by the layers that TensorRT fuses with a product."""
        if self.rounds_away or not fusible:
            x = self.dequantized(self.levels(Term(self.ctx, x))).tensor
        return self._through_type(x, self.step) if fusible else x

    def snapped_weights(self, weights: Array, fusible: bool) -> Tensor | Array:
        """They are rounded here, by Paddle's rule. A channel whose scale is 0 is zero at any step."""
        scale, step = (self._aligned(each, weights.ndim) for each in (self.scale, self.step))
        steps = weights * self._aligned(self.factor, weights.ndim)
        if self.rounds_away:
            steps = np.trunc(steps + np.copysign(0.5, steps)).clip(-self.qmax, self.qmax)
        elif not self.is_fp8:
            steps = np.rint(steps).clip(-self.qmax - 1, self.qmax)
        snapped = np.where(scale > 0, steps * step, 0).astype(np.float32)
        if not (fusible or self.is_fp8):
            return snapped
        return self._through_type(
            self.ctx.constant(snapped, "float32"), np.where(self.step > 0, self.step, 1)
        )

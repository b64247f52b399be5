"""The numbers that a quantised tensor can hold, and how far a right kernel may stray from them."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined

FP8 = {448: ml_dtypes.float8_e4m3fn, 57344: ml_dtypes.float8_e5m2}
"""Paddle tells FP8 from integers by the largest level."""
NO_SCALE = 1e-30
"""Paddle adds 1e-6 to a scale that is no larger, so that it can divide by it."""


@dataclass(frozen=True)
class Grid:
    """Levels from -qmax - 1 to qmax, or those of FP8. A level stands for that many steps."""

    scale: Array
    """The number that qmax stands for. It broadcasts against the tensor."""
    qmax: int
    round_type: int = 0
    """0 rounds a tie to even. 1 rounds it away from zero, has integer levels only, and stops at -qmax."""

    @property
    def step(self) -> Array:
        return self.scale.astype(np.float64) / self.qmax

    @property
    def is_fp8(self) -> bool:
        return self.qmax in FP8 and not self.round_type

    @property
    def factor(self) -> Array:
        """Levels for each unit, with Paddle's roundings."""
        scale = self.scale.astype(np.float32)
        divisor = np.where(scale <= NO_SCALE, scale + np.float32(1e-6), scale)
        return np.asarray(np.float32(self.qmax) * (np.float32(1) / divisor))

    @property
    def is_exact(self) -> Array:
        """Where the step is a power of 2, so that no way of scaling by it rounds."""
        return np.asarray((np.frexp(self.step)[0] == 0.5) & (self.factor * self.step == 1))

    def in_steps(self, x: Array) -> Array:
        scale, single = self.scale.astype(np.float32), x.astype(np.float32)
        clipped = np.clip(single, -scale, scale) if self.round_type else single
        return np.asarray(self.factor * clipped, np.float64)

    def nearest(self, steps: Array) -> Array:
        if self.round_type:
            return np.asarray(np.trunc(steps + np.copysign(0.5, steps)).clip(-self.qmax, self.qmax))
        if self.is_fp8:
            return np.asarray(steps.clip(-self.qmax, self.qmax)).astype(FP8[self.qmax]).astype(np.float64)
        return np.asarray(np.rint(steps).clip(-self.qmax - 1, self.qmax))

    def levels(self, x: Array) -> Array:
        return self.nearest(self.in_steps(x))

    def snapped(self, x: Array) -> Array:
        """Quantised and dequantised, in float64."""
        return np.asarray(self.levels(x) * self.step)

    def right_levels(self, x: Array, slack: Any = 0) -> tuple[Array, Array]:
        """The lowest and the highest for numbers within `slack` of x. They differ only next to a tie.

        Paddle multiplies by qmax * (1 / scale), which is three roundings. TensorRT rounds the step, and
        its fast division costs four more. In fp16 the scale, the step and the quotient may each be rounded.
        """
        doubt = np.where(self.is_exact, 0, 3 * 2.0**-11 if x.dtype == np.float16 else 8 * 2.0**-24)
        low, high = (self.in_steps(x.astype(np.float64) + sign * slack) for sign in (-1, 1))
        return self.nearest(low * (1 - np.sign(low) * doubt)), self.nearest(
            high * (1 + np.sign(high) * doubt)
        )

    def between(self, low: Array, high: Array) -> list[Array]:
        """Arrays that hold, for each element, every level from low to high. None if those are the same."""
        if not (low < high).any():
            return []
        if not self.is_fp8:
            return [np.minimum(low + ahead, high) for ahead in range(int(np.nanmax(high - low)) + 1)]
        every = np.unique(np.arange(256, dtype=np.uint8).view(FP8[self.qmax]).astype(np.float64))
        first, last = np.searchsorted(every, low), np.searchsorted(every, high)
        return [every[np.minimum(first + ahead, last)] for ahead in range(int(np.max(last - first)) + 1)]


def grid_of(x: Array, scale: Array, axis: int, qmax: int, round_type: int) -> Grid:
    """With one scale for each index of `axis`, or the first for all if that is -1."""
    if round_type not in (0, 1):
        raise InvalidInput(f"round_type must be 0 or 1, not {round_type}")
    if axis >= x.ndim or not scale.size or (axis >= 0 and scale.size != x.shape[axis]):
        raise InvalidInput(f"{scale.size} scales do not suit axis {axis} of {list(x.shape)}")
    if qmax < 1 or not np.all((scale >= 0) & np.isfinite(scale)):
        raise Undefined("qmax and a scale are largest magnitudes, and these are none")
    aligned = scale.reshape(-1, *[1] * (x.ndim - axis - 1)) if axis >= 0 else np.asarray(scale.flat[0])
    return Grid(aligned, qmax, round_type)

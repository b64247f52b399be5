"""Seeded input data, by kind.

Only PCG64's raw stream, integer arithmetic and bit patterns are used. NumPy's distributions and
transcendental functions may change between versions and machines, and these do not.
"""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from reference.dtypes import DTYPES, FLOATS, Array, bits, is_float


class Draw:
    """Flat arrays of one size and dtype."""

    def __init__(self, key: str, dtype: np.dtype[Any], size: int) -> None:
        self._stream = np.random.PCG64(int.from_bytes(hashlib.sha256(key.encode()).digest()[:16], "big"))
        self.dtype, self.size = dtype, size
        self.positions = np.arange(size)

    def raw(self) -> Array:
        return np.asarray(self._stream.random_raw(self.size))

    def below(self, limit: int) -> Array:
        return np.asarray((self.raw() >> np.uint64(1)).view(np.int64) % limit)

    def shuffled(self) -> Array:
        return np.argsort(self.raw())

    def among(self, values: Sequence[float]) -> Array:
        """Each value in turn, the first one at least once, in a random order."""
        return np.asarray(np.array(values, self.dtype).take(self.shuffled() % len(values)))

    def from_bits(self, patterns: Array) -> Array:
        return patterns.astype(f"u{self.dtype.itemsize}").view(self.dtype)

    def signed(self, magnitudes: Array, negative: Array) -> Array:
        return self.from_bits(magnitudes | (negative & 1) << (8 * self.dtype.itemsize - 1))

    def pattern(self, value: float) -> int:
        return int(bits(np.array(value, self.dtype)))

    def distinct(self) -> Array:
        """As many different values as the dtype has room for, of both signs. Floats use every bit."""
        order: Array = self.shuffled()
        if not is_float(self.dtype):
            return np.asarray(3 * (order - self.size // 2) + 1).astype(self.dtype)
        smallest = self.pattern(2**-6)
        span = self.pattern(2**6) - smallest
        stride = max(1, span // (self.size // 2 + 1))
        return self.signed(smallest + (order // 2 * stride + self.below(stride)) % span, order)

    def sprinkled(self, values: Sequence[float], period: int) -> Array:
        """Distinct values, with `values` in their place at len(values) of every `period` positions."""
        turns = self.shuffled() % period
        special = np.array([*values, *[0] * (period - len(values))], self.dtype)
        return np.where(turns < len(values), special[turns], self.distinct())


def _float_bits(draw: Draw) -> Array:
    """Any bit pattern but a subnormal. Those have their own kind, so that a fault of theirs has one name."""
    smallest = draw.pattern(float(ml_dtypes.finfo(draw.dtype).tiny))
    return draw.signed(smallest + draw.below(2 ** (8 * draw.dtype.itemsize - 1) - smallest), draw.below(2))


def _float_extremes(draw: Draw) -> Array:
    largest, smallest = (float(getattr(ml_dtypes.finfo(draw.dtype), name)) for name in ("max", "tiny"))
    return draw.among(
        [-largest, largest, -math.inf, math.inf, smallest, -largest / 2, largest / 2, -smallest, math.nan]
    )


def _integer_extremes(draw: Draw) -> Array:
    limits = np.iinfo(draw.dtype)
    return draw.among([limits.min, limits.max, limits.min + 1, limits.max - 1, 0, -1])


Kinds = dict[str, Callable[[Draw], Array]]
Shapes = Mapping[str, Sequence[int]]
Maker = Callable[[Draw, str, Shapes], Array]
"""Draws one input, given the case's kind of data and the shapes of all its inputs. It is pickled."""

_SHARED: Kinds = {
    "distinct": Draw.distinct,
    "ties": lambda draw: draw.among([3, -2, 7]),
    "equal": lambda draw: draw.among([-5]),
    "negative": lambda draw: -abs(draw.distinct()),
}
_FLOAT: Kinds = _SHARED | {
    "bits": _float_bits,
    "nan": lambda draw: draw.sprinkled([math.nan, -math.nan], 6),
    "neginf": lambda draw: draw.sprinkled([-math.inf] * 7, 8),
    "posinf": lambda draw: draw.sprinkled([math.inf] * 7, 8),
    "nonfinite": lambda draw: draw.sprinkled([math.inf, math.nan, -math.inf], 4),
    "zeros": lambda draw: draw.sprinkled([-0.0, 0.0] * 3, 7),
    "subnormal": lambda draw: draw.signed(
        1 + draw.below((1 << ml_dtypes.finfo(draw.dtype).nmant) - 1), draw.below(2)
    ),
    "extremes": _float_extremes,
    "adjacent": lambda draw: draw.from_bits(draw.pattern(1) + 1 + draw.shuffled() % 1024),
}
_INTEGER: Kinds = _SHARED | {
    "bits": lambda draw: draw.from_bits(draw.raw()),
    "large": lambda draw: (2**24 + 1 + draw.shuffled()).astype(draw.dtype),
    "topmost": lambda draw: (np.iinfo(draw.dtype).max - draw.shuffled()).astype(draw.dtype),
    "extremes": _integer_extremes,
    "zeros": lambda draw: draw.sprinkled([0] * 6, 7),
    "ascending": lambda draw: (draw.positions + 1).astype(draw.dtype),
    "descending": lambda draw: (-draw.positions - 1).astype(draw.dtype),
}
_BOOL: Kinds = {
    "even": lambda draw: draw.among([True, False]),
    "sparse": lambda draw: draw.among([True] + [False] * 7),
    "dense": lambda draw: draw.among([False] + [True] * 7),
    "true": lambda draw: draw.among([True]),
    "false": lambda draw: draw.among([False]),
    "first": lambda draw: draw.positions == 0,
    "last": lambda draw: draw.positions == draw.size - 1,
    "halves": lambda draw: draw.positions < draw.size / 2,
    "stripes": lambda draw: draw.positions % 2 == 0,
    "thirds": lambda draw: draw.positions % 3 == 0,
}


def kinds(dtype: str) -> Kinds:
    """The kinds of data for a dtype. The first is the ordinary one."""
    return _FLOAT if dtype in FLOATS else _BOOL if dtype == "bool" else _INTEGER


def of_kind(draw: Draw, kind: str, shapes: Shapes | None = None) -> Array:
    """A kind that the dtype lacks, as when an input has a dtype of its own, gives the ordinary one."""
    known = kinds(draw.dtype.name)
    return known.get(kind, next(iter(known.values())))(draw)


def generate(
    kind: str,
    dtype: str,
    shape: tuple[int, ...],
    key: str,
    make: Maker | None = None,
    shapes: Shapes | None = None,
) -> Array:
    draw = Draw(key, DTYPES[dtype], math.prod(shape))
    return np.asarray((make or of_kind)(draw, kind, shapes or {}), draw.dtype).reshape(shape)

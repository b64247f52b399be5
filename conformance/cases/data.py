"""Seeded input data, by kind.

Only PCG64's raw stream, integer arithmetic and bit patterns are used. NumPy's distributions and
transcendental functions may change between versions and machines, and these do not.
"""

import functools
import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from reference.dtypes import DTYPES, FLOATS, Array, bits, is_float

Shapes = Mapping[str, Sequence[int]]


def order_of(keys: Array) -> Array:
    """argsort of uint64. A long array sorts twice as fast with each position in its key's lowest bits."""
    if keys.size > 2000:
        mask = np.uint64((1 << keys.size.bit_length()) - 1)
        packed = keys & ~mask
        packed |= np.arange(keys.size, dtype=np.uint64)
        packed.sort()
        if (packed[1:] ^ packed[:-1]).min() > mask:  # Or else the bits that made way would decide.
            packed &= mask
            return np.asarray(packed.view(np.int64))
    return np.argsort(keys)


class Draw:
    """Flat arrays of one size and dtype, for an input of a case with these shapes and attributes."""

    def __init__(
        self,
        key: str,
        dtype: np.dtype[Any],
        size: int,
        kind: str = "",
        shapes: Shapes | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> None:
        self.kind, self.shapes, self.attrs = kind, shapes or {}, attrs or {}
        self._stream = np.random.PCG64(int.from_bytes(hashlib.sha256(key.encode()).digest()[:16], "big"))
        self.dtype, self.size = dtype, size

    @functools.cached_property
    def positions(self) -> Array:
        return np.arange(self.size)

    def raw(self) -> Array:
        return np.asarray(self._stream.random_raw(self.size))

    def below(self, limit: int) -> Array:
        return np.asarray((self.raw() >> np.uint64(1)).view(np.int64) % limit)

    def shuffled(self) -> Array:
        return order_of(self.raw())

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

    def within(self, low: float, high: float, signed: bool = True) -> Array:
        """Floats whose magnitudes lie in this range."""
        smallest = self.pattern(low)
        return self.signed(smallest + self.below(self.pattern(high) - smallest), self.below(1 + signed))

    def lone(self, value: float) -> Array:
        """One value that is not finite shows how far it spreads. Many would reach every output."""
        values = self.distinct()
        values[self.shuffled()[:1]] = value
        return values

    def ramp(self) -> Array:
        """Rising floats, which stay finite in fp16."""
        low, high = self.pattern(2**-10), self.pattern(2**10)
        return self.from_bits(low + self.positions * (high - low) // max(self.size, 1))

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
Maker = Callable[[Draw], Array]
"""Draws one input. It is pickled."""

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
_ON_REQUEST: Kinds = {
    "lone_nan": lambda draw: draw.lone(math.nan),
    "lone_neginf": lambda draw: draw.lone(-math.inf),
    "lone_posinf": lambda draw: draw.lone(math.inf),
    # Where a function has its corners, and where rounding has its ties.
    "round": lambda draw: (draw.below(33) - 16) / 2,
    # Most outputs of a sum then have one term, so that their bound is that of a product.
    "sparse": lambda draw: draw.sprinkled([0] * 15, 16),
    "hundreds": lambda draw: draw.within(256, 1024),  # In fp16 their squares and exponentials overflow.
    "offset": lambda draw: draw.within(1000, 1008, signed=False),  # Their mean dwarfs their spread.
    "masked": lambda draw: -10_000 - 8 * draw.below(4),  # As where attention masks a whole row.
    "tiny": lambda draw: draw.within(2**-11, 2**-8),  # Their variance is below a usual epsilon.
    "ascending": Draw.ramp,
    "descending": lambda draw: draw.ramp()[::-1],
    # Sums of these are exact in any order, even in fp16, so that one lost term shows.
    "whole": lambda draw: (1 - 2 * draw.below(2)) * (draw.below(8) > 0),
    "few": lambda draw: (1 - 2 * draw.below(2)) * (draw.below(32) == 0),
    "first": lambda draw: 8 * (draw.positions == 0),
    "last": lambda draw: 8 * (draw.positions == draw.size - 1),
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


USUAL = tuple(_FLOAT)
FINITE = ("distinct", "ties", "equal", "negative", "zeros", "subnormal", "adjacent", "sparse", "whole")
"""The kinds whose sums overflow in no order."""
LONE = ("lone_nan", "lone_neginf", "lone_posinf")
EXACT = ("distinct", "whole", "few", "first", "last")
"""For long sums."""


def every_kind(dtype: str) -> Kinds:
    """With those that only some ops ask for."""
    return _FLOAT | _ON_REQUEST if dtype in FLOATS else kinds(dtype)


def of_kind(draw: Draw, kind: str = "") -> Array:
    """A kind that the dtype lacks, as when an input has a dtype of its own, gives the ordinary one."""
    known = every_kind(draw.dtype.name)
    return np.asarray(known.get(kind or draw.kind, next(iter(known.values())))(draw), draw.dtype)


def clear_of_overflow(draw: Draw) -> Array:
    """For an op that may grow x. Near the largest float, one rounding would decide on an infinity."""
    drawn = of_kind(draw)
    is_random = draw.kind == "bits" and is_float(draw.dtype)
    return (
        np.where(np.isfinite(drawn) & (abs(drawn) > ml_dtypes.finfo(draw.dtype).max / 8), 8, drawn)
        if is_random
        else drawn
    )


def like_weights(draw: Draw) -> Array:
    """Of like size, so that each term of a sum counts, and small, so that fp16 holds the sum."""
    if not is_float(draw.dtype):
        return of_kind(draw)
    return (1 - 2 * draw.below(2)) / 8 if draw.kind in EXACT[1:] else draw.within(0.125, 0.5)


class Recipe(NamedTuple):
    """How one input of an engine is drawn."""

    dtype: str
    make: Maker | None = None
    attrs: Mapping[str, Any] = {}

    def drawn(self, kind: str, shape: tuple[int, ...], key: str, shapes: Shapes) -> Array:
        draw = Draw(key, DTYPES[self.dtype], math.prod(shape), kind, shapes, self.attrs)
        with np.errstate(all="ignore"):
            return np.asarray((self.make or of_kind)(draw), draw.dtype).reshape(shape)

    def weights(self, kind: str, shape: tuple[int, ...], key: str, seed: int) -> Array:
        return self.drawn(kind, shape, f"{seed} {key}", {"": shape})

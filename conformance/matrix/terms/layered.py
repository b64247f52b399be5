"""Terms for the matrices of a network's layers: their weights, their data, and one engine per variation."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conformance.cases import Case, ShapeMode
from conformance.data import Draw, Shapes, of_kind
from conformance.matrix.terms.cover import SHAPE_MODES, Drawn, Setup, Span
from conformance.matrix.terms.lean import engine, in_each_float
from reference.dtypes import Array, is_float

EXPLICIT_BATCH = SHAPE_MODES[:2]
FINITE = ("distinct", "ties", "equal", "negative", "zeros", "subnormal", "adjacent", "sparse")
"""The kinds of data whose sums overflow in no order."""
LONE = ("distinct", "lone_nan", "lone_neginf", "lone_posinf")
"""One value that is not finite shows how far it spreads. Many would reach every output."""
_LONE_VALUES = {"lone_nan": math.nan, "lone_neginf": -math.inf, "lone_posinf": math.inf}


def _features(draw: Draw, kind: str, shapes: Shapes) -> Array:
    if kind == "sparse":  # Most outputs then have one term, so that their bound is that of a product.
        return draw.sprinkled([0] * 15, 16)
    if kind == "hundreds":  # In fp16 their squares and exponentials overflow.
        return _moderate(256, 1024, True, draw, kind, shapes)
    if kind == "offset":  # Their mean dwarfs their spread.
        return _moderate(1000, 1008, False, draw, kind, shapes)
    if kind in _LONE_VALUES:
        values = draw.distinct()
        values[draw.shuffled()[:1]] = _LONE_VALUES[kind]
        return values
    return of_kind(draw, kind)


def _moderate(low: float, high: float, signed: bool, draw: Draw, kind: str, shapes: Shapes) -> Array:
    if not is_float(draw.dtype):
        return of_kind(draw, kind)
    smallest = draw.pattern(low)
    return draw.signed(smallest + draw.below(draw.pattern(high) - smallest), draw.below(1 + signed))


def features(*spans: Span) -> Drawn:
    return Drawn(spans, make=_features)


def weights(
    *spans: Span, dtype: str | None = None, within: tuple[float, float] = (0.125, 0.5), signed: bool = True
) -> Drawn:
    """Of like size, so that each term of a sum counts, and small, so that fp16 holds the sum."""
    return Drawn(spans, dtype, functools.partial(_moderate, *within, signed))


def in_layout(layout: str, nchw: Sequence[Span]) -> Sequence[Span]:
    return [nchw[0], *nchw[2:], nchw[1]] if layout == "NHWC" else nchw


@dataclass(frozen=True)
class Layer:
    op: str
    data: Sequence[str] = FINITE

    def main(self, label: str, setups: Sequence[Setup]) -> Iterator[Case]:
        return in_each_float(self.op, label, setups, data=lambda dtype: self.data)

    def variation(
        self, label: str, setup: Setup, *shape_modes: ShapeMode, dtype: str = "float32"
    ) -> Iterator[Case]:
        """One engine for each shape mode that is named, and by default a static one."""
        for shape_mode in shape_modes or SHAPE_MODES[:1]:
            yield from engine(self.op, label, setup, dtype, shape_mode, lambda dtype: self.data)

"""The fewest engines that cover a pointwise op.

From rank 3 on, TensorRT compiles and times a kernel in up to a dozen memory layouts. So engines in the dtypes
of TensorRT 8 have rank 2, but for the model-sized fp32 one and those of a variant that needs more.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from conformance.cases import MIXED, Case, ShapeMode
from conformance.data import Maker
from conformance.matrix.terms.cover import MODEL, Drawn, Mode, Setup, Span, cover, single
from reference.catalogue import catalogue

Inputs = Mapping[str, Sequence[Span] | Drawn]
FLOAT_LABELS = ("float32", "float16", MIXED, "bfloat16")

ODD: list[Span] = [(1, 3, 6), 5, (2, 7, 11)]
EMPTY: list[Span] = [(0, 3, 4), 25]
_SHAPES: Mapping[str, Inputs] = {
    "odd": {"X": ODD, "Y": [ODD[0], 1, ODD[2]]},
    "ones": {"X": [(1, 1, 4), 1, (9, 19, 23)], "Y": [(1, 1, 4), 9, 1]},
    "empty": {"X": [2, 0, 3], "Y": [2, 0, 3]},
    MODEL: {"X": [1, 49, 256], "Y": [256]},
}
_MATRICES: Mapping[str, Inputs] = {
    "odd": {"X": [(1, 3, 6), (10, 35, 55)], "Y": [(1, 3, 6), (10, 35, 55)]},
    "ones": {"X": [(1, 1, 4), (9, 57, 63)], "Y": [(1, 1, 4), 1]},
    "empty": {"X": [2, 0], "Y": [2, 0]},
    MODEL: {"X": [49, 256], "Y": [256]},
}
_COMPILED = (*FLOAT_LABELS[:3], "int32")


@dataclass(frozen=True)
class Variant:
    """Another mode, on a dynamic engine whose smallest shape is empty."""

    label: str
    attrs: Mapping[str, Any]
    inputs: Inputs = field(default_factory=lambda: {"X": EMPTY})


@dataclass(frozen=True)
class Plan:
    op: str
    attrs: Mapping[str, Any] = field(default_factory=dict)
    mode: str = "default"
    variants: Sequence[Variant] = ()
    """One for each of `FLOAT_LABELS`, in place of its static empty engine."""
    makers: Mapping[str, Maker] = field(default_factory=dict)
    has_implicit: bool = True

    def setup(self, label: str, dtype: str, inputs: Inputs | None) -> Setup:
        if inputs is None:
            is_matrix = dtype in _COMPILED and (dtype, label) != ("float32", MODEL)
            shapes = (_MATRICES if is_matrix else _SHAPES)[label]
            inputs = {slot: shapes[slot] for slot in catalogue()[self.op].required_inputs}
        drawn = {
            slot: each if isinstance(each, Drawn) else Drawn(each, make=self.makers.get(slot))
            for slot, each in inputs.items()
        }
        return Setup(label, drawn, self.attrs)

    def engine(
        self, label: str, dtype: str, shape_mode: ShapeMode, inputs: Inputs | None = None
    ) -> Iterator[Case]:
        setup = replace(self.setup(label, dtype, inputs), shape_modes=[shape_mode])
        if shape_mode == "implicit" and not self.has_implicit:
            return iter([single(self.op, self.mode, setup, dtype, shape_mode)])
        return cover(
            self.op,
            [dtype],
            [Mode(self.mode, {}, [setup], brief=dtype not in ("float32", "float64"))],
        )

    def variant(self, variant: Variant, dtype: str) -> Iterator[Case]:
        other = replace(self, mode=variant.label, attrs=variant.attrs)
        return other.engine("empty", dtype, "dynamic", variant.inputs)

    def floats(self) -> Iterator[Case]:
        pairs = itertools.cycle([("odd", "ones"), ("ones", "odd")])
        for dtype, variant in itertools.zip_longest(FLOAT_LABELS, self.variants):
            dynamic, implicit = next(pairs)
            yield from self.engine(MODEL, dtype, "static")
            yield from self.engine(dynamic, dtype, "dynamic")
            yield from self.engine(implicit, dtype, "implicit")
            yield from self.variant(variant, dtype) if variant else self.engine("empty", dtype, "static")

    def integers(self) -> Iterator[Case]:
        yield from self.engine("odd", "int32", "dynamic")
        yield from self.engine("ones", "int32", "implicit")
        yield from self.engine("odd", "int64", "static")

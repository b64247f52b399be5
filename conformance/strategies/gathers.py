import math
from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from conformance.cases import Shape
from conformance.draft import Draft
from conformance.strategies.common import dtypes, mostly, shapes, tensors, without_defaults
from reference.dtypes import INTEGERS, Array

_FILLED = st.integers(1, 5)
_COUNTS = mostly(_FILLED, st.just(0))


@st.composite
def _indices(draw: st.DrawFn, shape: Shape, lengths: Sequence[int], from_end: bool = True) -> Array:
    """In range of `lengths`, which repeat along the last axis."""
    limits = np.resize(lengths, math.prod(shape)).tolist()
    values = [draw(st.integers(-limit if from_end else 0, limit - 1)) for limit in limits]
    return np.array(values, draw(st.sampled_from(INTEGERS))).reshape(shape)


@st.composite
def _data(draw: st.DrawFn, op: str, low: int = 1, high: int = 4) -> Array:
    return draw(tensors(draw(dtypes(op)), draw(shapes(low, high, _FILLED))))


@st.composite
def slices(draw: st.DrawFn, op: str, attribute: str) -> Draft:
    x, count = draw(_data(op)), draw(_COUNTS)
    axis, shape = draw(st.integers(-x.ndim, x.ndim - 1)), draw(st.sampled_from([(count,), (count, 1), ()]))
    inputs = {"X": x, "Index": draw(_indices(shape, [x.shape[axis]]))}
    return Draft(op, without_defaults(draw, op, {attribute: axis}), inputs)


@st.composite
def gather_nd(draw: st.DrawFn) -> Draft:
    x = draw(_data("gather_nd"))
    depth = draw(st.integers(0, x.ndim))
    index = draw(_indices((*draw(shapes(0, 2, _COUNTS)), depth), x.shape[:depth]))
    return Draft("gather_nd", {}, {"X": x, "Index": index})


@st.composite
def take_along_axis(draw: st.DrawFn) -> Draft:
    x = draw(_data("take_along_axis", high=3))
    axis, shape = draw(st.integers(-x.ndim, x.ndim - 1)), [draw(st.integers(1, size)) for size in x.shape]
    shape[axis] = draw(_COUNTS)
    index = draw(_indices(tuple(shape), [x.shape[axis]]))
    return Draft("take_along_axis", {"Axis": axis}, {"Input": x, "Index": index})


@st.composite
def where(draw: st.DrawFn) -> Draft:
    x = draw(_data("where", low=0))
    y, condition = (draw(tensors(dtype, x.shape)) for dtype in (x.dtype.name, "bool"))
    return Draft("where", {}, {"X": x, "Y": y, "Condition": condition})


@st.composite
def lookup_table(draw: st.DrawFn) -> Draft:
    table = draw(_data("lookup_table_v2", 2, 2))
    ids = draw(_indices(draw(shapes(0, 3, _COUNTS)), [len(table)], from_end=False))
    return Draft(
        "lookup_table_v2", {"padding_idx": draw(st.integers(-2, len(table)))}, {"W": table, "Ids": ids}
    )


STRATEGIES = {
    "gather": slices("gather", "axis"),
    "index_select": slices("index_select", "dim"),
    "gather_nd": gather_nd(),
    "take_along_axis": take_along_axis(),
    "lookup_table_v2": lookup_table(),
    "where": where(),
}

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.data import Draw, Shapes, kinds, of_kind
from conformance.matrix.terms.cover import MODEL, Drawn, Setup, Span, Values, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine, in_each_float
from reference.dtypes import Array, Tensors

Spans = Sequence[Span]
ODD: list[Span] = [(2, 3, 6), (3, 5, 8), (4, 7, 9)]
INDEX64 = "index64"
"""The mode of the cases whose indices are int64."""
_FLOAT_KINDS = list(kinds("float32"))


def _indices(slot: str, axis: int | None, draw: Draw, kind: str, shapes: Shapes) -> Array:
    """Positions on an axis of an input, from either end. With no axis, coordinates in its leading axes."""
    shape = shapes[slot]
    lengths = np.resize(shape[: shapes["Index"][-1]] if axis is None else shape[axis], draw.size)
    return np.asarray(draw.below(2**31) % (2 * lengths) - lengths)


def _indexed(
    label: str, shape: Spans, index: Spans, along: int | None, slot: str = "X", **attrs: Any
) -> Setup:
    return Setup(
        label, {slot: shape, "Index": Drawn(index, "int32", functools.partial(_indices, slot, along))}, attrs
    )


def _retyped(setup: Setup, slot: str, dtype: str) -> Setup:
    drawn = setup.inputs[slot]
    assert isinstance(drawn, Drawn)
    return replace(setup, inputs={**setup.inputs, slot: replace(drawn, dtype=dtype)})


def _indexing(op: str, setups: Sequence[Setup]) -> Iterator[Case]:
    yield from in_each_float(op, "index32", setups, has_implicit=False)
    yield from engine(op, "index32", setups[0], "int32")
    yield from engine(op, INDEX64, _retyped(setups[0], "Index", "int64"), shape_mode="dynamic")
    ones = next(each for each in setups if each.label == "ones")
    yield invalid(op, replace(_retyped(ones, "Index", "float32"), label="float_index"))


def _slices(op: str, attribute: str) -> Iterator[Case]:
    def setup(label: str, shape: Spans, index: Spans, axis: int = 0) -> Setup:
        return replace(_indexed(label, shape, index, axis), attrs={attribute: axis} if axis else {})

    setups = [
        setup("odd", ODD, [(1, 6, 11)], 1),
        setup("odd", ODD, [(1, 6, 11)], -1),
        setup("ones", [5, 1, 3], [1]),
        setup("ones", [2, 1, 3], [4], -2),
        setup("empty", ODD, [NO_ROWS], 1),
        setup("empty", [NO_ROWS, 4, 2], [3], 1),
        setup(MODEL, [4, 64, 96], [20], 1),
    ]
    yield from _indexing(op, setups)
    yield from engine(op, "index32", setup("column", ODD, [4, 1], 2))
    yield invalid(op, setup("two_columns", ODD, [4, 2]))
    yield invalid(op, Setup("axis_above", setups[0].inputs, {attribute: 3}))
    if op == "index_select":
        yield invalid(op, setup("scalar_index", ODD, []))
        return
    yield from engine(op, "index32", setup("scalar", ODD, [], 1), shape_mode="dynamic")
    # The attribute stays at its default of 0, which the tensor must override.
    yield from engine(op, "axis_tensor", Setup("odd", {**setups[0].inputs, "Axis": Values([1])}))
    yield single(op, "axis_varies", Setup("odd", {**setups[0].inputs, "Axis": Values([(1, 1, 2)])}))


def _gather_nd() -> Iterator[Case]:
    op, setup = "gather_nd", functools.partial(_indexed, along=None)
    setups = [
        setup("odd", ODD, [(1, 6, 11), 2]),
        setup("odd", ODD, [(1, 2, 4), 5, 3]),
        setup("ones", [5, 1, 3], [4, 1, 1]),
        setup("ones", [3, 1, 4], [2]),
        setup("empty", ODD, [NO_ROWS, 2]),
        setup(MODEL, [4, 64, 96], [4, 20, 2]),
    ]
    yield from _indexing(op, setups)
    yield from engine(op, "index32", setup("scalar", ODD, [3]))
    yield from engine(op, "index32", setup("no_coordinates", ODD, [2, 0]))
    yield invalid(op, setup("too_deep", ODD, [2, 4]))


def _take_along_axis() -> Iterator[Case]:
    def setup(label: str, shape: Spans, index: Spans, axis: int) -> Setup:
        return _indexed(label, shape, index, axis, "Input", Axis=axis)

    op = "take_along_axis"
    setups = [
        setup("odd", ODD, [ODD[0], (1, 6, 11), ODD[2]], 1),
        setup("odd", ODD, [*ODD[:2], (1, 3, 5)], 2),
        setup("odd", ODD, [ODD[0], (1, 6, 11), ODD[2]], -2),
        setup("ones", [5, 1, 3], [1, 1, 3], 0),
        setup("ones", [2, 1, 3], [2, 4, 3], 1),
        setup("empty", [NO_ROWS, 4, 2], [NO_ROWS, 3, 2], 1),
        setup(MODEL, [4, 64, 96], [4, 20, 96], 1),
    ]
    yield from _indexing(op, setups)
    yield from engine(op, "index32", setup("smaller_index", ODD, [2, 6, 4], 1))
    yield invalid(op, setup("larger_index", ODD, [4, 6, 7], 1))
    yield invalid(op, setup("lower_rank", ODD, [3, 5], 1))


def _table(draw: Draw, kind: str, shapes: Shapes, width: int) -> Array:
    """Weights are drawn once for an engine, so its rows take the kinds of data in turn."""
    every_kind = np.array([of_kind(draw, each) for each in _FLOAT_KINDS])
    return np.asarray(every_kind[draw.positions // width % len(_FLOAT_KINDS), draw.positions])


def _ids(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """The rows that hold this kind of data."""
    return draw.among(range(_FLOAT_KINDS.index(kind), shapes["W"][0], len(_FLOAT_KINDS)))


def _lookup_table() -> Iterator[Case]:
    def setup(label: str, table: Sequence[int], ids: Spans, **attrs: int) -> Setup:
        rows = Drawn(table, make=functools.partial(_table, width=table[-1]))
        return Setup(label, {"W": rows, "Ids": Drawn(ids, "int32", _ids)}, attrs)

    op, small = "lookup_table_v2", [39, 7]
    setups = [
        setup("odd", small, ODD[:2], padding_idx=_FLOAT_KINDS.index("nonfinite")),
        setup("odd", small, ODD[:2], padding_idx=0),
        setup("ones", [39, 1], [5, 1]),
        setup("ones", small, [5, 1], padding_idx=-2),
        setup("empty", small, [NO_ROWS, 4]),
        setup(MODEL, [260, 64], [2, 32]),
    ]
    yield from in_each_float(op, "index32", setups)
    yield from engine(op, "index32", setup("scalar", small, []))
    yield from engine(op, INDEX64, _retyped(setups[0], "Ids", "int64"), shape_mode="dynamic")
    yield invalid(op, replace(_retyped(setups[0], "Ids", "float32"), label="float_ids"))
    yield invalid(op, setup("rank3", [39, 2, 3], [4]))


def _where() -> Iterator[Case]:
    def setup(label: str, x: Spans, y: Spans | None = None, condition: Spans | None = None) -> Setup:
        return Setup(label, {"X": x, "Y": y or x, "Condition": Drawn(condition or x, "bool")})

    op, odd = "where", setup("odd", ODD)
    others = [setup("ones", [1, 9, 1]), setup("empty", [NO_ROWS, 4, 2]), setup(MODEL, [8, 48, 48])]
    yield from in_each_float(op, "default", [odd, *others], has_implicit=False)
    yield from engine(op, "default", setup("scalar", []))
    yield from engine(op, "default", odd, "int32")
    yield from engine(op, "default", odd, "bool")
    yield invalid(op, setup("broadcast_y", [3, 4], y=[1, 4]))
    yield invalid(op, setup("shrunk", [3, 4], condition=[(1, 3, 3), 4]), shape_mode="dynamic", point="min")
    yield invalid(op, replace(_retyped(odd, "Condition", "float32"), label="float_condition"))


def cases() -> Iterator[Case]:
    yield from _slices("gather", "axis")
    yield from _slices("index_select", "dim")
    yield from _gather_nd()
    yield from _take_along_axis()
    yield from _lookup_table()
    yield from _where()


def _gather_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    axis = inputs.get("Axis", attrs["axis"])
    if np.any(axis) and inputs["Index"].dtype.kind != "i":
        return "the dtype of Index is checked only on axis 0"
    if np.any(axis < -inputs["X"].ndim):
        return "an axis below -rank is unchecked"
    return None


def _take_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x, index, axis = inputs["Input"], inputs["Index"], attrs["Axis"]
    if axis is None:
        return None
    if index.dtype.kind != "i":
        return "the dtype of Index is unchecked"
    if axis < 0:
        return "a negative Axis is not counted from the end"
    if index.ndim != x.ndim or any(index.shape[i] > x.shape[i] for i in range(x.ndim) if i != axis):
        return "the shape of Index is unchecked"
    return None


PADDLE_ACCIDENTS = {"gather": _gather_accident, "take_along_axis": _take_accident}

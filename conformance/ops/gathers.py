import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conformance.cases.data import USUAL, Draw, of_kind
from conformance.planning.calls import F, paddle
from conformance.planning.record import AXES, WITH_AN_AXIS, Factor, Input, Record, example, values
from conformance.planning.sizes import LONG, LONGEST, derived
from reference.dtypes import Array


def indices_within(draw: Draw, lengths: Any) -> Array:
    """From either end. The first ones are the furthest, and of both parities."""
    lengths = np.maximum(np.resize(lengths, draw.size), 1)
    furthest = np.choose(draw.positions % 3, [lengths - 1, -lengths, np.maximum(lengths - 2, 0)])
    is_placed = (draw.positions < 3) & (draw.kind != "ties")
    return np.where(is_placed, furthest, draw.below(2**31) % (2 * lengths) - lengths)


def _along(slot: str, attribute: str, draw: Draw) -> Array:
    shape, axis = draw.shapes[slot], draw.attrs[attribute] or 0
    return indices_within(draw, shape[axis] if -len(shape) <= axis < len(shape) else 1)


def _coordinates(draw: Draw) -> Array:
    return indices_within(draw, draw.shapes["X"][: (draw.shapes["Index"] or [0])[-1]] or 1)


def _indexed(
    op: str,
    call: Callable[..., Any],
    factors: Mapping[str, Factor],
    invalid: Mapping[str, Any],
    slot: str = "Index",
    **more: Any,
) -> Record:
    """The factor `_index` gives the indices' sizes."""
    first = more.pop("first", "X")
    more.setdefault("inputs", lambda row: {first: row.shape, slot: Input(row["_index"], row["index_dtype"])})
    more.setdefault("ranks", WITH_AN_AXIS)
    return Record(
        op,
        call,
        factors={**factors, "index_dtype": {"index32": "int32", "index64": "int64"}},
        portable=lambda row: row["index_dtype"] == "int32",
        invalid=invalid,
        **more,
    )


_PICKS: Factor = {"": [(1, 6, 11)], "one": [1], "column": [4, 1], "many": [LONG], "none": [(0, 2, 3)]}


def _slices(op: str, attribute: str, picks: Factor, invalid: Mapping[str, Any], **more: Any) -> Record:
    return _indexed(
        op,
        lambda a, x, index: getattr(paddle, op)(x, index, getattr(a, attribute)),
        {attribute: AXES, "_index": picks},
        {
            "float_index": example("axis0", Index=Input([4], "float32")),
            "two_columns": example("axis0", Index=Input([4, 2], "int32")),
            "axis_above": example(**{attribute: 3}),
            **invalid,
        },
        along=attribute,
        makers={"Index": functools.partial(_along, "X", attribute)},
        models={"model": example("axis1", [4, 64, 96], Index=Input([20], "int32"))},
        **more,
    )


def _table(draw: Draw) -> Array:
    """Weights are drawn once for an engine, so its rows take the kinds of data in turn."""
    every_kind = np.array([of_kind(draw, each) for each in USUAL])
    rows = draw.positions // max(draw.shapes[""][-1], 1)
    return np.asarray(every_kind[rows % len(USUAL), draw.positions])


def _ids(draw: Draw) -> Array:
    """Rows that hold this kind of data. The first id is the last row, and the next is the padding's."""
    count, padding = draw.shapes["W"][0], draw.attrs["padding_idx"]
    first = USUAL.index(draw.kind) % count if draw.kind in USUAL else 0
    rows = np.arange(first, count, len(USUAL))
    ids = rows[draw.below(len(rows))]
    ids[:2] = [padding % count, count - 1][: len(ids[:2])]
    return ids


def _embedding(a: Any, table: Any, ids: Any) -> Any:
    return (
        F.embedding(ids, table, a.padding_idx if a.padding_idx >= 0 else None)
        if a.padding_idx >= -1
        else None
    )


RECORDS = [
    _slices(
        "gather",
        "axis",
        {**_PICKS, "scalar": []},
        {},
        saved_as={"gather": "X Index axis"},
        tensors={"Axis": "axis"},
        quirks={
            "an empty input gives no output, or one of another shape": lambda a, x, index, axis: (
                not (x.size and index.size)
            )
        },
        examples={"axis_varies": example("axis1 opt", Axis=values((1, 1, 2)))},
    ),
    _slices(
        "index_select",
        "dim",
        _PICKS,
        {"scalar_index": example(Index=Input([], "int32"))},
        saved_as={"index_select": "X Index"},
        renamed={"axis": "dim"},
    ),
    _indexed(
        "gather_nd",
        lambda a, x, index: paddle.gather_nd(x, index),
        {
            "_depth": {"": 2, "depth1": 1, "depth0": 0, "every_axis": lambda row: row.rank},
            "_picks": {
                "": [(1, 6, 11)],
                "one": [],
                "grid": [(1, 2, 4), 5],
                "many": [LONG],
                "none": [(0, 2, 3)],
            },
        },
        {
            "float_index": example(Index=Input([4, 2], "float32")),
            "too_deep": example(Index=Input([2, 4], "int32")),
        },
        saved_as={"gather_nd": "X Index"},
        inputs=lambda row: {
            "X": row.shape,
            "Index": Input([*row["_picks"], row["_depth"]], row["index_dtype"]),
        },
        along=lambda row: 0,
        makers={"Index": _coordinates},
        models={"model": example("", [4, 64, 96], Index=Input([4, 20, 2], "int32"))},
    ),
    _indexed(
        "take_along_axis",
        lambda a, x, index: paddle.take_along_axis(x, index, a.Axis, broadcast=False),
        {
            "Axis": AXES,
            "_index": {
                "": lambda row: row.resized({row["Axis"]: (1, 6, 11)}),
                "one": lambda row: row.resized({row["Axis"]: 1}),
                "alike": lambda row: row.shape,
                "smaller": lambda row: [derived(lambda size: size - (size > 1), each) for each in row.shape],
            },
        },
        {
            "float_index": example(Index=Input([3, 5, 2], "float32")),
            "larger_index": example(Index=Input([4, 5, 2], "int32")),
            "lower_rank": example(Index=Input([3, 5], "int32")),
        },
        first="Input",
        quirks={"the dtype of Index is unchecked": lambda a, x, index: index.dtype.kind != "i"},
        saved_as={"take_along_axis": "Input Index"},
        renamed={"axis": "Axis"},
        along="Axis",
        makers={"Index": functools.partial(_along, "Input", "Axis")},
        models={"model": example("axis1", [4, 64, 96], Index=Input([4, 20, 96], "int32"))},
    ),
    _indexed(
        "lookup_table_v2",
        _embedding,
        {
            "padding_idx": {
                "": -1,
                "padding0": 0,
                "padding8": 8,
                "padding_negative": -2,
                "padding_last": lambda row: row["_table"][0] - 1,
            },
            "_table": {
                "": [39, 7],
                "narrow": [39, 1],
                "tall": [LONG, 3],
                "tallest": [LONGEST, 1],
                "wide": [13, 2055],
            },
        },
        {"float_ids": example(Ids=Input([4], "float32")), "rank3": example(W=[39, 2, 3])},
        saved_as={"embedding": "Ids W"},
        renamed={"sparse": "is_sparse"},
        inputs=lambda row: {"W": row["_table"], "Ids": Input(row.shape, row["index_dtype"])},
        ranks=(2, 0, 1, 3, 4, 5, 6),
        makers={"W": _table, "Ids": _ids},
        models={
            "model": example("", [2, 32], W=[78, 768]),
            "model_vocabulary": example("", [2, 32], W=[40000, 1]),
        },
    ),
    Record(
        "where",
        lambda a, x, y, condition: (
            paddle.where(condition, x, y)
            if (x.shape, x.dtype, "bool") == (y.shape, y.dtype, condition.dtype)
            and x.shape == condition.shape
            else None
        ),
        saved_as={"where": "Condition X Y"},
        inputs=lambda row: {"X": row.shape, "Y": row.shape, "Condition": Input(row.shape, "bool")},
        models={"model": example("", [8, 48, 48])},
        invalid={
            "broadcast_y": example("", [3, 4], Y=[1, 4]),
            "shrunk": example("dynamic min", [3, 4], Condition=Input([(1, 3, 3), 4], "bool")),
            "float_condition": example("", [3, 4], Condition=[3, 4]),
        },
    ),
]

import functools
from collections.abc import Callable

from conformance.cases.data import Draw, of_kind
from conformance.ops.gathers import indices_within
from conformance.ops.reductions import terms
from conformance.planning.calls import paddle
from conformance.planning.record import WITH_AN_AXIS, Input, Record, Row, example
from conformance.planning.sizes import LONG, Size, Sizes, derived
from reference.dtypes import Array

_PICKS = (1, 6, 11)


def _index(axis: int, draw: Draw) -> Array:
    """Indices repeat, by chance and from both ends."""
    lengths = draw.shapes["x"][axis : axis + 1] or 1
    return of_kind(draw) if draw.dtype == bool else indices_within(draw, lengths)


def _numbers(draw: Draw) -> Array:
    return terms(draw) if draw.attrs["accumulate"] else of_kind(draw)


def _integers(*shapes: Sizes) -> Callable[[Row], list[Input]]:
    return lambda row: [Input(each, row["index_dtype"]) for each in shapes]


def _mask(row: Row, rank: int) -> list[Input]:
    row.require(row["index_dtype"] == "int32")
    return [Input(row.shape[:rank], "bool")]


def _shaped(sizes: Callable[[list[Size], list[Size]], list[Size]]) -> Callable[[Row], list[Size]]:
    """A value's sizes, from the shape of the indices and that of what each one picks."""

    def of(row: Row) -> list[Size]:
        indices = row["_indices"]
        rank = len(indices[0].sizes)
        if indices[0].dtype == "bool":
            return sizes([1], row.shape[rank:])
        shapes = ([1] * (rank - len(each.sizes)) + each.sizes for each in indices)
        picks = [derived(lambda *each: max(each), *column) for column in zip(*shapes, strict=True)]
        return sizes(picks, row.shape[len(indices) :])

    return of


_THREE_TRUE = Input([5], "bool", values=[1, 0, 1, 1, 0])

RECORDS = [
    Record(
        "index_put",
        lambda a, x, indices, value: paddle.index_put(x, indices, value, a.accumulate),
        saved_as={"index_put": "x indices value"},
        factors={
            "accumulate": {"": False, "added": True},
            "_indices": {
                "": _integers([_PICKS]),
                "pair": _integers([_PICKS], [_PICKS]),
                "every_axis": lambda row: _integers(*[[_PICKS]] * row.rank)(row),
                "grid": _integers([3, 1], [(1, 2, 4)]),
                "with_scalar": _integers([_PICKS], []),
                "none": _integers([(0, 2, 3)]),
                "mask": lambda row: _mask(row, row.rank),
                "row_mask": lambda row: _mask(row, 1),
            },
            "_value": {
                "": _shaped(lambda picks, tail: picks + tail),
                "one_value": [1],
                "scalar": [],
                "row": _shaped(lambda picks, tail: tail),
                "column": _shaped(lambda picks, tail: picks + [1] * len(tail)),
            },
            "index_dtype": {"index32": "int32", "index64": "int64"},
        },
        inputs=lambda row: {"x": row.shape, "indices": row["_indices"], "value": row["_value"]},
        ranks=WITH_AN_AXIS,
        along=lambda row: 0,
        portable=lambda row: row["index_dtype"] == "int32",
        makers={
            "x": _numbers,
            "value": _numbers,
            **{f"indices.{axis}": functools.partial(_index, axis) for axis in range(6)},
        },
        models={"model": example("", [300, 84]), "model_mask": example("mask one_value", [8, 48, 48])},
        examples={
            "many": example("", [LONG + 2, 2], indices=[Input([LONG], "int32")], value=[LONG, 2]),
            "many_added": example("added", [700, 2], indices=[Input([LONG], "int32")], value=[LONG, 2]),
            "none_at_all": example("", [5, 3], indices=[Input([0], "int32")], value=[3]),
            "value_for_each": example("data:distinct", [5, 2], indices=[_THREE_TRUE], value=[3, 2]),
            "mask_and_integers": example(
                "data:distinct", [5, 2], indices=[_THREE_TRUE, Input([3], "int32")], value=[1]
            ),
        },
        invalid={
            "float_index": example(indices=[Input([6], "float32")]),
            "scalar_index": example("row", indices=[Input([], "int32")]),
            "unlike_indices": example("scalar", indices=[Input([2], "int32"), Input([3], "int32")]),
            "mismatch": example(value=[6, 5, 3]),
            "value_of_higher_rank": example(value=[1, 6, 5, 7]),
            "mismatch_at_run": example("dynamic mid", [4, 3], value=[(1, 6, 11, 6), 3]),
            "two_dtypes": example(value=Input([1], "int32")),
        },
    )
]

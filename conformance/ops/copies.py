from typing import Any

from conformance.planning.calls import paddle
from conformance.planning.record import AXES, SHAPE_MODE, WITH_AN_AXIS, Input, Record, Row, example
from conformance.planning.sizes import Sizes, at


def _expanded(row: Row) -> dict[str, Sizes]:
    """Y has the row's shape. X has ones on some of its axes, and may lack the first ones."""
    row.require(row["_added"] <= row.rank)
    x = row.resized(dict.fromkeys(row["_ones"], 1))[row["_added"] :]
    return {"X": x, "Y": row.shape} if row["y"] else {"X": x}


def _as_recorded(row: Row) -> list[int]:
    """Y's shape as a model has it, with -1 for what varies."""
    free = {"static": 0, "implicit": 1, "dynamic": row.rank}[row[SHAPE_MODE]]
    return [
        -1 if axis < free and isinstance(size, tuple) else at(size, "opt")
        for axis, size in enumerate(row.shape)
    ]


def _expand_as(a: Any, x: Any, y: Any) -> Any:
    """The function records Y's shape, so only a legacy program can have another beside it."""
    is_recorded = (
        y
        and len(a.target_shape) == y.ndim
        and all(each in (-1, size) for each, size in zip(a.target_shape, y.shape, strict=True))
    )
    return paddle.expand_as(x, y) if is_recorded else None


RECORDS = [
    Record(
        "assign",
        lambda a, x: paddle.assign(x),
        saved_as={"assign": "X", "assign_out_": "X _"},
        models={"model": example("", [1, 40, 120])},
    ),
    Record(
        "share_data",
        lambda a, x: paddle.pir.Value.detach(x),
        saved_as={"share_data": "X", "share_data_": "X"},
        models={"model": example("", [1, 300, 4])},
    ),
    Record(
        "expand_as_v2",
        _expand_as,
        saved_as={"expand_as": "X Y"},
        factors={
            "y": {"": True, "no_y": False},
            "_ones": {
                "": [-1],
                "second": [1],
                "first": [0],
                "two": [-1, -3],
                "every": lambda row: range(row.rank),
                "none": [],
            },
            "_added": {"": 0, "added": 1, "added_all": lambda row: row.rank},
        },
        attrs={"target_shape": _as_recorded},
        inputs=_expanded,
        models={"model": example("", [2, 64, 96])},
        examples={
            "like_integers": example("", [3, 5, 7], Y=Input([3, 5, 7], "int32")),
            "y_beats_target": example("dynamic", target_shape=[3, 5, 9]),
            "sometimes_one": example("dynamic", [3, (4, 4, 4)], X=[3, (1, 4, 4, 1)]),
        },
        invalid={
            "multiple": example("", [2, 6], X=[2, 3]),
            "shrinking": example("", [1, 3], X=[2, 3]),
            "too_few": example("", [3], X=[1, 3]),
            "between": example("dynamic mid", [4, 3], X=[(1, 1, 4), 3]),
        },
    ),
    Record(
        "unbind",
        lambda a, x: paddle.unbind(x, a.axis),
        factors={"axis": AXES, "_count": {"": 3, "one": 1, "two": 2, "twelve": 12}},
        inputs=lambda row: {"X": row.resized({row["axis"]: row["_count"]})},
        ranks=WITH_AN_AXIS,
        models={"model": example("axis0", [3, 4, 49, 32])},
        invalid={"axis_above": example(axis=3), "axis_below": example(axis=-4), "scalar": example(X=[])},
    ),
]

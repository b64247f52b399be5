from collections.abc import Mapping
from typing import Any

from conformance.planning.calls import paddle
from conformance.planning.record import AXES, WITH_AN_AXIS, Factor, Input, Record, Row, example, values
from conformance.planning.sizes import Sizes, derived

_COUNTS: Factor = {"": 3, "one": 1, "two": 2, "twelve": 12, "forty": 40}
_FOUR: Mapping[str, Factor] = {"_count": {"four": 4}}


def _parts(row: Row) -> dict[str, list[Sizes]]:
    axis = row["axis"]
    lengths = [row.shape[row.axis(axis)], *row["_others"] * row["_count"]][: row["_count"]]
    return {"X": [row.resized({axis: row.shape[axis] if each is None else each}) for each in lengths]}


def _split_inputs(row: Row) -> dict[str, Sizes]:
    """The axis is made to suit the parts."""
    size, sections = row.shape[row.axis(row["axis"])], row["parts"].get("sections")
    if not sections:
        length = derived(lambda each: each * row["parts"]["num"], size)
    else:
        length = derived(lambda *each: sum(each), *(size if each == -1 else each for each in sections))
    return {"X": row.resized({row["axis"]: length})}


def _split_call(a: Any, x: Any) -> Any:
    return paddle.split(x, a.sections or a.num, a.axis) if not (a.sections and a.num) else None


RECORDS = [
    Record(
        "concat",
        lambda a, parts: paddle.concat(parts, a.axis) if len({each.dtype for each in parts}) == 1 else None,
        saved_as={"concat": "X axis"},
        factors={
            "axis": AXES,
            "_count": _COUNTS,
            "_others": {"": [2, (1, 1, 4)], "alike": [None], "hollow": [(0, 2, 3), 1]},
        },
        unpaired=_FOUR,
        tensors={"AxisTensor": "axis"},
        inputs=_parts,
        ranks=WITH_AN_AXIS,
        along="axis",
        models={"model": example("axis1 two alike", [1, 64, 13, 13])},
        examples={"axis_varies": example("alike opt", AxisTensor=values((0, 1, 2)))},
        invalid={
            "axis_above": example(axis=3),
            "scalars": example("axis0", X=[[], []]),
            "ranks": example("axis0", X=[[2, 3], [3]]),
            "dtypes": example(X=[[2, 3], Input([2, 3], "int32")]),
            "drifting": example("axis0 dynamic mid", X=[[2, (2, 3, 7)], [2, (2, 3, 7, 4)]]),
        },
    ),
    Record(
        "stack",
        lambda a, parts: paddle.stack(parts, a.axis),
        factors={
            "axis": {**AXES, "final": lambda row: row.rank, "minus_rank": lambda row: -row.rank - 1},
            "_count": _COUNTS,
        },
        unpaired=_FOUR,
        inputs=lambda row: {"X": [row.shape] * row["_count"]},
        models={"model": example("axis1", [64, 64])},
        invalid={
            "axis_above": example(axis=4),
            "transposed": example(X=[[2, 3], [3, 2]]),
            "dtypes": example(X=[[2, 3], Input([2, 3], "int32")]),
        },
    ),
    Record(
        "split",
        _split_call,
        saved_as={"split": "X sections axis", "split_with_num": "X axis"},
        factors={
            "axis": AXES,
            "parts": {
                "rest": {"sections": [(1, 2, 5), -1, 3]},
                "rest_first": {"sections": [-1, 2]},
                "exact": {"sections": [1, 3, 2]},
                "hollow": {"sections": [0, 5, 0]},
                "halves": {"num": 2},
                "whole": {"num": 1},
                "twelfths": {"num": 12},
            },
        },
        unpaired={
            "parts": {
                "rest_first_of3": {"sections": [-1, 2, 3]},
                "rest_last": {"sections": [2, 3, -1]},
                "alike": {"sections": [2, 2, 2]},
                "thirds": {"num": 3},
                "quarters": {"num": 4},
            }
        },
        tensors={"AxisTensor": "axis", "SectionsTensorList": "sections"},
        inputs=_split_inputs,
        ranks=WITH_AN_AXIS,
        along="axis",
        models={"model": example("axis1 halves", [1, 58, 14, 14])},
        quirks={
            "a negative axis in a tensor is misread": lambda a, x, axis, sections: (
                axis is not None and axis.min() < 0
            )
        },
        examples={"sections_beat_num": example("exact final", num=3)},
        invalid={
            "axis_above": example(axis=3),
            "no_parts": example("axis1", sections=[]),
            "sections_short": example("axis1 exact", sections=[2, 3]),
            "nothing_left": example("axis1 exact", sections=[6, -1]),
            "two_open": example("axis1 exact", sections=[-1, 4, -1]),
            "indivisible": example("axis0 halves dynamic mid", X=[(2, 4, 6), 3]),
        },
    ),
]

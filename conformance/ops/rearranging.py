import math
from collections.abc import Callable
from typing import Any

from conformance.planning.calls import F, paddle
from conformance.planning.record import Factor, Record, Row, example, values
from conformance.planning.sizes import Size, Sizes
from conformance.planning.sweeps import IMAGE_AXES


def _ones_at(row: Row) -> set[int]:
    return {row.axis(axis) for axis in row["_ones"]}


def _expanded(size: Size, kept: bool = True, added: Sizes = ()) -> Callable[[Row], dict[str, Any]]:
    def target(row: Row) -> dict[str, Any]:
        own = [size if axis in _ones_at(row) else -1 if kept else each for axis, each in enumerate(row.shape)]
        return {"shape": [*added, *own]}

    return target


def _paddings(*pairs: tuple[int, int]) -> Callable[[Row], list[int]]:
    """These on the last axes, and none on the others."""
    return lambda row: [pad for pair in [*[(0, 0)] * 6, *pairs][6 + len(pairs) - row.rank :] for pad in pair]


FILLS: Factor = {
    "": -2.75,
    "fill0": 0.0,
    "fill_tenth": 0.1,
    "fill_negzero": -0.0,
    "fill_nan": math.nan,
    "fill_neginf": -math.inf,
    "fill_large": 2.0**24 + 3,
}
ZERO_QUIRK = "a program takes a fill of -0 for one of 0"


def is_negative_zero(value: float) -> bool:
    return value == 0 and math.copysign(1, value) < 0


_AXES: Factor = {
    "axis1": [1],
    "axis0": [0],
    "minus1": [-1],
    "minus2": [-2],
    "two": [2, 1],
    "repeated": lambda row: [1, -1, 1 - row.rank],
    "every": lambda row: list(range(row.rank)),
    "unlisted": [],
}


def _shifts(first: Size) -> Callable[[Row], list[Size]]:
    return lambda row: [first, -1, 3, 1, -2, 2][: max(len(row["axis"]), 1)]


RECORDS = [
    Record(
        "tile",
        lambda a, x: paddle.tile(x, a.repeat_times),
        saved_as={"tile": "X repeat_times"},
        factors={
            "repeat_times": {
                "": [3, (1, 2, 4)],
                "last": [2],
                "middle": lambda row: [1, 2, 1, 1, 1, 1][: row.rank],
                "batch": lambda row: [2] + [1] * (row.rank - 1),
                "longer": lambda row: [2, *[1] * (row.rank - 1), 3],
                "once": lambda row: [1] * row.rank,
                "never": [0],
                "unlisted": [],
            }
        },
        tensors={"RepeatTimes": "repeat_times", "repeat_times_tensor": "repeat_times"},
        models={"model": example("batch", [1, 16, 256])},
        examples={"both_tensors": example("repeat_times_list", RepeatTimes=values(2, 3))},
        invalid={"negative": example(repeat_times=[-1]), "rank8": example(repeat_times=[1] * 8)},
    ),
    Record(
        "expand_v2",
        lambda a, x: paddle.expand(x, a.shape),
        saved_as={"expand": "X Shape"},
        factors={
            "target": {
                "": _expanded((-1, 3, 5)),
                "spelled": _expanded(3, kept=False),
                "added": _expanded(3, added=[(1, 2, 3)]),
                "added_ones": _expanded(2, kept=False, added=[1, 1]),
                "unchanged": _expanded(1),
                "emptied": _expanded(0),
            },
            "_ones": {"": [1], "last": [-1], "first": [0], "two": [-1, -3], "none": []},
        },
        tensors={"Shape": "shape", "expand_shapes_tensor": "shape"},
        inputs=lambda row: {"X": row.resized(dict.fromkeys(_ones_at(row), 1))},
        models={"model": example(X=[1, 1, 1, 64], shape=[1, 4, 64, 64])},
        examples={
            "both_tensors": example("shape_list", Shape=values(-1, 2, -1)),
            "vector_to_cube": example(X=[3], shape=[3, 3, 3]),
        },
        invalid={
            "multiple": example(X=[2, 3], shape=[2, 6]),
            "too_few": example(X=[1, 3], shape=[3]),
            "new_axis_kept": example(X=[2, 3], shape=[-1, 2, 3]),
            "between": example("dynamic mid", X=[(1, 1, 4), 3], shape=[4, 3]),
        },
    ),
    Record(
        "flip",
        lambda a, x: paddle.flip(x, a.axis),
        factors={"axis": _AXES},
        unpaired={"axis": IMAGE_AXES},
        along="axis",
        models={"model": example("", [1, 3, 96, 96])},
        invalid={
            "axis_above": example(axis=[3]),
            "repeated": example(axis=[1, 1]),
            "axis_of_scalar": example("axis0", []),
        },
    ),
    Record(
        "roll",
        lambda a, x: paddle.roll(x, a.shifts, a.axis or None),
        saved_as={"roll": "X shifts"},
        factors={
            "axis": _AXES,
            "shifts": {
                "": _shifts((-9, 2, 6)),
                "back": _shifts(-1),
                "shift0": _shifts(0),
                "laps": _shifts(-2 * 3 * 5 * 7 * 13 - 1),
                "one_lap": lambda row: _shifts(row.shape[row.own_axis])(row),
            },
        },
        tensors={"ShiftsTensor": "shifts"},
        examples={"far": example(shifts=[2**40 + 1])},
        along="axis",
        models={"model": example("two", [1, 14, 14, 96], shifts=[-3, -3])},
        invalid={
            "axis_above": example(axis=[3]),
            "unpaired": example(axis=[1, 2]),
            "two_flat_shifts": example("unlisted", shifts=[1, 2]),
        },
    ),
    Record(
        "pad",
        lambda a, x: F.pad(x, a.paddings, value=a.pad_value) if len(a.paddings) == 2 * x.ndim else None,
        saved_as={"pad": "X pad_value"},
        factors={
            "paddings": {
                "": _paddings((1, 2), (3, 0)),
                "after": _paddings((0, 1)),
                "even": _paddings((2, 2), (1, 1)),
                "every": _paddings((1, 0), (0, 2), (1, 1), (2, 0), (0, 1), (2, 3)),
                "unpadded": _paddings(),
            },
            "pad_value": FILLS,
        },
        models={"model": example("after fill0", [1, 16, 28, 28])},
        invalid={
            "negative": example("", [2, 3], paddings=[0, 0, -1, 1]),
            "too_few": example("", [2, 3], paddings=[1, 1]),
            "rank7": example("", [1] * 7, paddings=[0] * 14),
        },
        quirks={
            "a 0-D input crashes": lambda a, x: not x.ndim,
            ZERO_QUIRK: lambda a, x: is_negative_zero(a.pad_value),
        },
    ),
]

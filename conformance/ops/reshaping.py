import itertools
from collections.abc import Callable
from typing import Any

from conformance.planning.calls import paddle
from conformance.planning.record import Input, Record, Row, example, values
from conformance.planning.sizes import Size
from conformance.planning.sweeps import orders


def _reshaped(target: Callable[[Row], list[Size]] | list[Size]) -> Callable[[Row], dict[str, Any]]:
    return lambda row: {"shape": target(row) if callable(target) else target}


def _moved(row: Row, source: int, place: int) -> list[int]:
    order = list(range(row.rank))
    order.insert(row.axis(place), order.pop(row.axis(source)))
    return order


_HIGHER_ORDERS = [
    (0, 2, 1, 3, 4),
    (2, 0, 3, 1, 4),
    (0, 1, 3, 2, 4, 5),
    (0, 1, 4, 2, 5, 3),
    (0, 1, 3, 5, 2, 4),
]
"""Of a channel shuffle, attention's heads, a partition into windows, and a pixel shuffle and its inverse."""

RECORDS = [
    Record(
        "reshape2",
        lambda a, x: paddle.reshape(x, a.shape),
        saved_as={"reshape": "X Shape"},
        factors={
            "target": {
                "rows": _reshaped([0, -1]),
                "flat": _reshaped([-1]),
                "reversed": _reshaped(lambda row: row.shape[::-1]),
                "copied": _reshaped(lambda row: [0] * row.rank),
                "inferred_first": _reshaped(lambda row: [-1, *row.shape[-1:]]),
                "inferred_batch": _reshaped(lambda row: [-1, *row.shape[:0:-1]]),
                "late_zero": _reshaped([0, -1, 0, 1]),
                "spaced": _reshaped([(0, 0, 1), 1, -1, 1]),
                "to_scalar": _reshaped([]),
            }
        },
        tensors={"Shape": "shape", "ShapeTensor": "shape"},
        quirks={
            "a -1 beside a 0 passes for an empty input": lambda a, x, *tensors: (
                not x.size and {0, -1} <= set(a.shape)
            )
        },
        models={"model": example("", [1, 64, 256], shape=[0, 0, 8, 32])},
        examples={
            "list_beats_tensor": example(
                "",
                [3, 4],
                Shape=values(2, 6),
                ShapeTensor=[values((1, 2, 6)), Input([], "int32", values=[-1])],
            )
        },
        invalid={
            "volume": example(shape=[3, 5, 8]),
            "two_inferred": example(shape=[-1, 105, -1]),
            "negative": example(shape=[-3, 35]),
            "zero_beyond_rank": example("", [2, 3], shape=[2, 3, 0]),
            "inferred_beside_zero": example("", [2, 0]),
            "indivisible": example("dynamic mid", [(2, 4, 6), 3], shape=[2, -1]),
        },
    ),
    Record(
        "transpose2",
        lambda a, x: paddle.transpose(x, a.axis) if len(a.axis) == x.ndim else None,
        saved_as={"transpose": "X"},
        renamed={"perm": "axis"},
        factors={
            "axis": {
                "to_last": lambda row: _moved(row, 1, -1),
                "from_last": lambda row: _moved(row, -1, 1),
                "swapped": lambda row: _moved(row, -1, -2),
                "rotated": lambda row: _moved(row, 0, -1),
                "reversed": lambda row: list(range(row.rank))[::-1],
                "interleaved": lambda row: [*range(0, row.rank, 2), *range(1, row.rank, 2)],
                "negative": lambda row: [each - row.rank for each in _moved(row, 1, -1)],
                "identity": lambda row: list(range(row.rank)),
            }
        },
        unpaired={"axis": orders([*itertools.permutations(range(4)), *_HIGHER_ORDERS])},
        ranks=(4, 0, 1, 2, 3, 5, 6),
        models={"model": example("interleaved", [1, 64, 8, 32])},
        invalid={
            "repeated": example(axis=[0, 1, 3, -1]),
            "too_few": example(axis=[0, 2, 1]),
            "axis_above": example(axis=[0, 1, 2, 7]),
        },
    ),
    Record(
        "unsqueeze2",
        lambda a, x: paddle.unsqueeze(x, a.axes),
        saved_as={"unsqueeze": "X axes", "unsqueeze_": "X axes"},
        factors={
            "axes": {
                "axis1": [(-2, 1, 1)],
                "axis0": [0],
                "minus1": [-1],
                "final": lambda row: [row.rank],
                "falling": [(0, 2, 2), 1],
                "negative": [-1, -3],
                "repeated": [1, 1],
                "three": [2, 0, 1],
                "unlisted": [],
            }
        },
        tensors={"AxesTensor": "axes", "AxesTensorList": "axes"},
        models={"model": example("", [8, 2048], axes=[2, 3])},
        examples={"both_tensors": example("axes_list", AxesTensor=values(3))},
        invalid={
            "axis_above": example("", [2, 3], axes=[3, 0]),
            "axis_below": example("", [2, 3], axes=[-4]),
            "rank9": example(axes=[1] * 6),
        },
    ),
    Record(
        "flatten_contiguous_range",
        lambda a, x: paddle.flatten(x, a.start_axis, a.stop_axis),
        saved_as={"flatten": "X"},
        factors={
            "start_axis": {"from1": 1, "from0": 0, "from2": 2, "from_minus2": -2, "from_minus1": -1},
            "stop_axis": {"to_minus1": -1, "to0": 0, "to1": 1, "to2": 2, "to_minus2": -2},
        },
        ranks=(4, 0, 1, 2, 3, 5, 6),
        models={"model": example("", [1, 256, 7, 7])},
        invalid={"reversed": example("from_minus1 to2"), "axis_below": example(start_axis=-5)},
    ),
]

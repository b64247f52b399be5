from typing import Any

from conformance.cases.data import EXACT, LONE, USUAL
from conformance.ops.reductions import terms
from conformance.planning.calls import paddle
from conformance.planning.record import AXES, Record, example


def _call(a: Any, x: Any) -> Any:
    is_plain = not (a.exclusive or a.reverse or (a.flatten and a.axis != -1))
    return paddle.cumsum(x, None if a.flatten else a.axis, x.dtype) if is_plain else None


RECORDS = [
    Record(
        "cumsum",
        _call,
        saved_as={"cumsum": "X axis"},
        factors={
            "axis": AXES,
            "exclusive": {"": False, "exclusive": True},
            "reverse": {"": False, "reverse": True},
            "flatten": {"": False, "flatten": True},
        },
        along="axis",
        data=(*USUAL, "whole"),
        large_data=(*EXACT, *LONE),
        makers={"X": terms},
        models={"model": example("axis0", [128, 64])},
        invalid={"axis_above": example(axis=3), "axis_of_flattened": example("axis1 flatten")},
        legacy_quirks={
            "`exclusive` is unread for a single element": lambda a, x: a.exclusive and x.size == 1
        },
    )
]

import math
from typing import Any

import numpy as np

from conformance.cases.data import FINITE, LONE
from conformance.planning.calls import paddle
from conformance.planning.record import Record, example
from conformance.planning.sweeps import numbers


def _call(a: Any, x: Any) -> Any:
    if a.epsilon != 1e-12 or (a.asvector and a.axis != -1):
        return None
    return paddle.linalg.vector_norm(x, a.porder, None if a.asvector else a.axis, a.keepdim)


RECORDS = [
    Record(
        "p_norm",
        _call,
        factors={
            "porder": {
                "": 2.0,
                "p1": 1.0,
                "p3": 3.0,
                "half": 0.5,
                "p0": 0.0,
                "negative": -1.5,
                "inf": math.inf,
                "neginf": -math.inf,
                "p8": 8.0,
            },
            "axes": {
                "": {"axis": -1},
                "axis0": {"axis": 0},
                "axis1": {"axis": 1},
                "minus2": {"axis": -2},
                "asvector": {"asvector": True},
            },
            "keepdim": {"": False, "kept": True},
        },
        unpaired={"porder": numbers("p", 4.0, 5.0, 6.0, 7.0, 1.5, 2.5, -1.0, -2.0)},
        along=lambda row: row["axes"].get("axis", 0),
        data=(*FINITE, *LONE, "hundreds", "tiny"),
        large_data=("distinct", "whole", "few", "first", "last"),
        models={"model": example("axis1 kept", [8, 512]), "model_rows": example("kept", [12, 49, 32])},
        examples={
            # As F.normalize uses it. Paddle's marker pass lets no other form through.
            "normalize": example("kept mixed dynamic"),
            "epsilon_unread": example("data:tiny", epsilon=0.5),
            "asvector_beats_axis": example("asvector", axis=1),
            "empty_row": example("neginf dynamic", [3, (0, 2, 4)]),
        },
        invalid={"axis_above": example(axis=3), "axis_below": example("asvector", axis=-4)},
        quirks={
            "the norm of a 0-D tensor along an axis is 0": lambda a, x: not (x.ndim or a.asvector),
            "the largest and the smallest magnitude may lose NaN": lambda a, x: (
                math.isinf(a.porder) and np.isnan(x).any()
            ),
        },
    )
]

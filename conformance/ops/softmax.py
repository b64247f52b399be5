import numpy as np

from conformance.cases.data import FINITE, LONE
from conformance.planning.calls import F
from conformance.planning.record import AXES, Record, example

RECORDS = [
    Record(
        "softmax",
        lambda a, x: F.softmax(x, a.axis),
        factors={"axis": AXES},
        along="axis",
        data=(*FINITE, *LONE, "hundreds", "neginf", "offset", "masked", "first", "last"),
        models={"model": example("", [2, 1000]), "model_text": example("", [1, 2, 18385])},
        invalid={"axis_above": example(axis=3), "axis_below": example(axis=-4)},
        quirks={
            "its clamp at -64 drops the NaN that comes of NaN or an infinity": lambda a, x: (
                not np.isfinite(x.astype(np.float64).max(a.axis, initial=-np.inf) if x.ndim else x).all()
            )
        },
    )
]

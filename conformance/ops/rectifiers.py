from typing import Any

import numpy as np

from conformance.cases.data import USUAL, Draw, clear_of_overflow
from conformance.planning.calls import F
from conformance.planning.images import weighted
from conformance.planning.record import Input, Record, Row, example
from conformance.planning.sizes import at
from conformance.planning.unary import unary
from reference.dtypes import Array


def _prelu_inputs(row: Row) -> dict[str, Any]:
    mode, is_scalar = row["mode"], row["_slopes"] == "scalar"
    row.require(mode == "all" or not is_scalar)
    if mode == "all":
        return {"X": row.shape, "Alpha": [] if is_scalar else [1]}
    row.require(row.rank)
    axes = [row.axis(1 if row["data_format"] == "NCHW" else -1)] if mode == "channel" else range(1, row.rank)
    sizes = {axis: weighted(row, row.shape[axis]) for axis in axes}
    counts = [at(size, "opt") for size in sizes.values()]
    return {"X": row.resized(sizes), "Alpha": counts if mode == "channel" else [1, *counts]}


def _slopes(draw: Draw) -> Array:
    """Of both signs, and above 1 too, where the larger of x and slope x is the wrong one."""
    return draw.within(0.125, 4)


def _prelu_call(a: Any, x: Any, alpha: Any) -> Any:
    """The function takes the mode from the number of slopes."""
    mode = "channel" if alpha.ndim == 1 and alpha.shape[0] > 1 else "all"
    return F.prelu(x, alpha, a.data_format) if a.mode == mode and alpha.ndim < 2 else None


RECORDS = [
    unary(
        "thresholded_relu",
        lambda a, x: F.thresholded_relu(x, a.threshold, a.value),
        factors={
            "threshold": {"": 1.0, "raised": 2.7, "threshold0": 0.0, "below0": -1.5},
            "value": {"": 0.0, "sunk": -0.3, "lifted": 4.1},
        },
        examples={"threshold_tiny": example(threshold=1e-12), "value_tiny": example(value=1e-8)},
        quirks={"-inf gives NaN": lambda a, x: np.isneginf(x).any()},
    ),
    Record(
        "prelu",
        _prelu_call,
        saved_as={"prelu": "X Alpha"},
        factors={
            "mode": {"channel": "channel", "all": "all", "element": "element"},
            "data_format": {"": "NCHW", "nhwc": "NHWC"},
            "_slopes": {"": "vector", "scalar_slope": "scalar"},
        },
        inputs=_prelu_inputs,
        data=USUAL,
        makers={"X": clear_of_overflow, "Alpha": _slopes},
        models={"model": example("", [1, 64, 28, 28])},
        examples={
            "plain_slopes": example(Alpha=Input([5], values=[0.0, 1.0, -1.0, 0.25, 1e-8])),
            "slope0": example("all", Alpha=Input([1], values=[0.0])),
            "cubic": example("nhwc square"),
            "legacy_slopes": example(Alpha=[1, 5, 1, 1]),
            "reshaped_slopes": example("element", Alpha=[1, 7, 5]),
        },
        invalid={
            "wrong_channels": example(Alpha=[4]),
            "one_slope_for_channels": example(Alpha=[1]),
            "many_slopes_for_all": example("all", Alpha=[5]),
            "channels_of_a_vector": example("all rank1", mode="channel", Alpha=[17]),
            "wrong_elements": example("element", Alpha=[1, 5, 1]),
            "element_rank": example("element", Alpha=[5, 7]),
            "unknown_mode": example(mode="row"),
            "unknown_layout": example(data_format="CHW"),
            "other_dtype": example(Alpha=Input([5], "float16")),
        },
    ),
]

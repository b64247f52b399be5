import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conformance.cases.data import EXACT, FINITE, LONE
from conformance.planning.calls import F
from conformance.planning.images import LAYOUTS, LONG_SIDE, PADDINGS, SIDED_PADDINGS, in_layout, padding_of
from conformance.planning.record import SHAPE, Factor, Record, Row, example
from conformance.planning.sizes import Sizes, at


def call(a: Any, x: Any, space: str = "2d") -> Any:
    if a.global_pooling or a.pooling_type not in ("max", "avg"):
        return None
    function = getattr(F, f"{'adaptive_' * a.adaptive}{a.pooling_type}_pool{space}")
    if a.adaptive and a.pooling_type == "max":
        return function(x, a.ksize) if a.data_format.startswith("NC") else None
    if a.adaptive:
        return function(x, a.ksize, a.data_format)
    if a.ceil_mode and a.padding_algorithm == "VALID":
        return None
    shared = {"ceil_mode": a.ceil_mode, "data_format": a.data_format}
    if a.pooling_type == "max":
        return function(x, a.ksize, a.strides, padding_of(a), **shared)
    return function(x, a.ksize, a.strides, padding_of(a), exclusive=a.exclusive, **shared)


def _inputs(row: Row) -> dict[str, Sizes]:
    row.require(row.labels[SHAPE] != "empty_axis")  # An image with no pixels has no windows to define.
    return {"X": in_layout(row["data_format"], row.shape)}


def _data(*kinds: str) -> Callable[[Row], tuple[str, ...]]:
    """In Paddle's kernels a NaN wins only if it comes last in its window, so maxima are given none."""
    return lambda row: (*kinds, *(["posinf"] if row["pooling_type"] == "max" else LONE))


def whole(row: Row) -> list[int]:
    return [at(side, "opt") for side in row.shape[2:]]


def centred(row: Row) -> dict[str, Any]:
    return {"paddings": [each // 2 for each in row["ksize"]]}


FACTORS: Mapping[str, Factor] = {
    "pooling_type": {"max": "max", "avg": "avg"},
    "ksize": {
        "": [3, 4],
        "k1x1": [1, 1],
        "k2x2": [2, 2],
        "k7x5": [7, 5],
        "k1x4": [1, 4],
        "k9x13": [9, 13],
        "whole": whole,
    },
    "strides": {"": [2, 3], "dense": [1, 1], "halved": [2, 2]},
    "padding": {**PADDINGS, "centred": centred},
    "ceil_mode": {"": False, "ceil": True},
    "exclusive": {"": True, "counted": False},
    "windows": {"": {}, "adaptive": {"adaptive": True}, "global": {"global_pooling": True}},
    "data_format": LAYOUTS,
}

POOL2D = Record(
    "pool2d",
    call,
    saved_as={"pool2d": "X ksize"},
    factors=FACTORS,
    unpaired={
        "ksize": {"k3x3": [3, 3], "k5x5": [5, 5], "k2x1": [2, 1]},
        "strides": {"rows_halved": [2, 1], "columns_halved": [1, 2], "quartered": [4, 4]},
        "padding": SIDED_PADDINGS,
    },
    geometry=list(FACTORS),
    inputs=_inputs,
    axes={"batch": (1, 2, 3), "channels": 3, "height": (6, 7, 12), "width": (7, 10, 13)},
    along="width",
    long=LONG_SIDE,
    data=_data(*FINITE),
    large_data=_data(*EXACT),
    models={
        "model": example("halved", [1, 64, 28, 28], ksize=[3, 3], paddings=[1, 1]),
        "model_head": example("avg adaptive k1x1", [1, 2048, 7, 7]),
    },
    examples={
        "large_sum": example("avg global fp16 data:equal", [1, 2, 257, 257]),
        "same_by_size": example("halved same dynamic"),
        "overhang": example("avg halved", ksize=[8, 3]),
        "more_bins_than_pixels": example("avg adaptive dynamic", ksize=[8, 3]),
        "bin_for_each_pixel": example("avg global", adaptive=True),
    },
    invalid={
        "rank3": example("", [3, 7, 10]),
        "one_size": example(ksize=[2]),
        "three_pads": example(paddings=[1, 1, 1]),
        "stride_zero": example("avg", strides=[0, 1]),
        "type": example(pooling_type="min"),
        "wide_window": example("avg dense", ksize=[10, 2]),
    },
    quirks={
        "a maximum starts from the lowest float32, and keeps only a last NaN": lambda a, x: (
            a.pooling_type == "max" and not (x > -np.inf).all()
        ),
        "a mean's divisor is rounded to fp16, where it may be infinite": lambda a, x: (
            a.pooling_type == "avg"
            and a.global_pooling
            and x.dtype == np.float16
            and math.prod(x.shape[1:-1] if a.data_format.endswith("C") else x.shape[2:])
            > np.finfo(np.float16).max
        ),
    },
    legacy_quirks={
        "an unknown pooling_type leaves the output unwritten": lambda a, x: (
            a.pooling_type not in ("max", "avg")
        ),
        "a maximum ignores `adaptive` but for its output's size": lambda a, x: (
            a.pooling_type == "max" and a.adaptive
        ),
    },
)
RECORDS = [POOL2D]

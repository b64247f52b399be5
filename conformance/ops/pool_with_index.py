from collections.abc import Mapping
from typing import Any

from conformance.cases.data import FINITE
from conformance.ops.pool2d import FACTORS, POOL2D, centred
from conformance.planning.calls import F
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import SHAPE, Factor, Record, Row, example
from conformance.planning.sizes import Sizes


def _call(a: Any, x: Any) -> Any:
    if a.global_pooling or len(a.paddings) != 2:
        return None
    if a.adaptive:
        return F.adaptive_max_pool2d(x, a.ksize, return_mask=True)
    return F.max_pool2d(x, a.ksize, a.strides, a.paddings, return_mask=True, ceil_mode=a.ceil_mode)


def _inputs(row: Row) -> dict[str, Sizes]:
    row.require(row.labels[SHAPE] != "empty_axis")  # An image with no pixels has no windows to define.
    return {"X": row.shape}


_FACTORS: Mapping[str, Factor] = {
    "ksize": {"": [3, 4], "k1x1": [1, 1], "k2x2": [2, 2], "k7x5": [7, 5], "k1x3": [1, 3], "k2x1": [2, 1]},
    "strides": FACTORS["strides"],
    "padding": {"": {"paddings": [0, 0]}, "padded": {"paddings": [1, 2]}, "centred": centred},
    "ceil_mode": FACTORS["ceil_mode"],
    "windows": FACTORS["windows"],
}

RECORDS = [
    Record(
        "max_pool2d_with_index",
        _call,
        renamed={"kernel_size": "ksize"},
        factors=_FACTORS,
        geometry=list(_FACTORS),
        inputs=_inputs,
        axes=POOL2D.axes,
        along="width",
        long=LONG_SIDE,
        data=(*FINITE, "posinf"),
        large_data=("distinct", "ties", "ascending", "first", "last"),
        models={
            "model": example("k2x2 halved", [1, 64, 28, 28]),
            "model_head": example("adaptive k1x1", [1, 512, 7, 7]),
        },
        examples={
            "beyond_16_bits": example("k2x2 halved fp16", [1, 1, 258, 259]),
            "overhang": example("halved", ksize=[8, 3]),
            "more_bins_than_pixels": example("adaptive dynamic", ksize=[8, 3]),
            "bin_for_each_pixel": example("global dynamic", adaptive=True),
        },
        invalid={
            "rank3": example("", [3, 7, 10]),
            "one_size": example(ksize=[2]),
            "four_pads": example(paddings=[0, 1, 1, 0]),
            "stride_zero": example(strides=[0, 1]),
            "wide_window": example("dense", ksize=[10, 2]),
        },
    )
]

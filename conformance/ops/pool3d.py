import functools
from dataclasses import replace
from typing import Any

from conformance.ops.pool2d import FACTORS, POOL2D, call, whole
from conformance.planning.images import VOLUME_LAYOUTS, VOLUME_PADDINGS
from conformance.planning.record import example


def _with_index(attrs: dict[str, Any]) -> dict[str, Any]:
    return {"ksize" if name == "kernel_size" else name: each for name, each in attrs.items()} | {
        "pooling_type": "max"
    }


RECORDS = [
    replace(
        POOL2D,
        op="pool3d",
        paddle=functools.partial(call, space="3d"),
        saved_as={"pool3d": "X"},
        renamed={"kernel_size": "ksize"},
        synonyms={"max_pool3d_with_index": _with_index},
        factors={
            **FACTORS,
            "ksize": {
                "": [2, 3, 4],
                "k1x1x1": [1, 1, 1],
                "k3x3x3": [3, 3, 3],
                "whole": whole,
                "k1x3x2": [1, 3, 2],
                "k2x1x1": [2, 1, 1],
            },
            "strides": {"": [2, 1, 3], "halved": [2, 2, 2]},
            "padding": VOLUME_PADDINGS,
            "data_format": VOLUME_LAYOUTS,
        },
        unpaired={},
        axes={"batch": (1, 2, 3), "channels": 3, "depth": (3, 5, 6), "height": (3, 4, 7), "width": (4, 6, 8)},
        models={
            "model": example("", [1, 32, 4, 14, 14], ksize=[1, 3, 3], strides=[1, 2, 2], paddings=[0, 1, 1]),
            "model_head": example("avg adaptive k1x1x1", [1, 512, 4, 7, 7]),
        },
        examples={
            "large_sum": example("avg global fp16 data:equal", [1, 2, 41, 41, 41]),
            "same_by_size": example("k3x3x3 halved same dynamic"),
            "dense": example("avg k3x3x3 counted", strides=[1, 1, 1], paddings=[1, 1, 1]),
            "tiled": example("halved", ksize=[2, 2, 2]),
            "even_bins": example("avg adaptive", ksize=[1, 2, 3]),
            "overhang": example("avg halved", ksize=[6, 2, 2]),
            "more_bins_than_pixels": example("avg adaptive dynamic", ksize=[7, 2, 3]),
        },
        invalid={
            "rank4": example("", [3, 5, 4, 6]),
            "two_sizes": example(ksize=[2, 2]),
            "four_pads": example(paddings=[1, 1, 1, 1]),
            "stride_zero": example("avg", strides=[0, 1, 1]),
            "type": example(pooling_type="min"),
            "deep_window": example("avg", ksize=[10, 2, 2]),
        },
    )
]

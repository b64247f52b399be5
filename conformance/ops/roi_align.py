import functools
from typing import Any

import numpy as np

from conformance.cases.data import Draw
from conformance.planning.boxes import box_counts, uniform
from conformance.planning.calls import Expression, paddle
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import SHAPE_MODE, Input, Record, Row, example
from reference.dtypes import Array


def _boxes(draw: Draw) -> Array:
    """From under a pixel to beyond the image, and across each of its edges."""
    sizes = np.resize(draw.shapes["X"][:1:-1], draw.size)
    starts = uniform(draw, -0.3, 0.9) * sizes - draw.below(2)
    lengths = uniform(draw, 0.2, 1.1) ** 3 * (sizes + 2)
    if draw.kind == "whole":  # A bin is then often just a whole number of pixels.
        starts, lengths = starts.round(), np.ceil(lengths)
    elif draw.kind == "vast":
        starts, lengths = starts - 2 * sizes, lengths + 4 * sizes
    elif draw.kind == "flat":
        lengths *= draw.below(2)
    elif draw.kind == "flipped":
        lengths *= 1 - 2 * draw.below(2)
    corners = np.where(draw.positions % 4 < 2, starts, np.roll(starts, 2) + lengths)
    return np.asarray(corners / draw.attrs["spatial_scale"])


def _inputs(row: Row) -> dict[str, Any]:
    row.require(row[SHAPE_MODE] != "implicit")  # Boxes and images have no batch axis in common.
    *x, boxes = row.shape
    return {"X": x, "ROIs": [boxes, 4], "RoisNum": Input(x[:1], "int32")}


def _call(a: Any, x: Any, boxes: Any, counts: Any) -> Any:
    bins = Expression(repr((a.pooled_height, a.pooled_width)))  # It takes a tuple, and no list.
    return paddle.vision.ops.roi_align(x, boxes, counts, bins, a.spatial_scale, a.sampling_ratio, a.aligned)


def _has_no_samples(a: Any, x: Array, boxes: Array, counts: Array) -> bool:
    return bool(a.aligned and a.sampling_ratio <= 0 and (boxes[:, 2:] <= boxes[:, :2]).any())


RECORDS = [
    Record(
        "roi_align",
        _call,
        saved_as={"roi_align": "X ROIs RoisNum"},
        factors={
            "bins": {
                "": {"pooled_height": 2, "pooled_width": 3},
                "one_bin": {"pooled_height": 1, "pooled_width": 1},
                "bins7": {"pooled_height": 7, "pooled_width": 7},
            },
            "spatial_scale": {"": 0.25, "unscaled": 1.0, "enlarged": 1.7, "uneven": 0.3},
            "sampling_ratio": {"": 0, "minus1": -1, "ratio1": 1, "ratio2": 2, "ratio3": 3},
            "aligned": {"": True, "unaligned": False},
        },
        inputs=_inputs,
        axes={
            "batch": (1, 3, 4),
            "channels": 2,
            "height": (5, 9, 12),
            "width": (6, 14, 17),
            "boxes": (5, 11, 16),
        },
        along="width",
        long=LONG_SIDE,
        data=("distinct", "whole", "vast", "flat", "flipped", "equal", "adjacent", "subnormal"),
        large_data=("distinct", "whole"),
        makers={"ROIs": _boxes, "RoisNum": functools.partial(box_counts, "ROIs")},
        models={"model": example("bins7", [1, 256, 25, 38, 100], spatial_scale=1 / 32)},
        examples={
            "no_boxes": example("dynamic", [2, 2, 9, 14, (0, 3, 4)]),
            "one_row": example("", [2, 2, 1, 14, 11]),
        },
        invalid={
            "rank3": example(X=[3, 9, 14]),
            "five_coordinates": example(ROIs=[11, 5]),
            "other_batch": example(RoisNum=Input([2], "int32")),
            "no_bins": example(pooled_width=0),
            "negative_scale": example(spatial_scale=-1.0),
        },
        quirks={
            "a bin without samples gives NaN or a crash, where the GPU's gives 0": _has_no_samples,
            "its int32 kernel cuts every weight to an integer": lambda a, x, *others: x.dtype == np.int32,
        },
    )
]

import math
from typing import Any

import numpy as np

from conformance.cases.data import Draw, like_weights
from conformance.planning.boxes import uniform
from conformance.planning.calls import paddle
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import Record, Row, example
from conformance.planning.sizes import Size, Sizes, at, derived
from reference.dtypes import Array


def _offsets(draw: Draw) -> Array:
    if draw.kind == "halves":  # On pixels, and just on the edges beyond which a sample is zero.
        return np.asarray((draw.below(9) - 4) / 2)
    reach = 20 if draw.kind == "far" else 2.5
    return uniform(draw, -reach, reach)


def _mask(draw: Draw) -> Array:
    return uniform(draw, -0.5, 1.5)


def _output_size(row: Row, size: Size, axis: int) -> Size:
    room = 2 * row["paddings"][axis] - row["dilations"][axis] * (row["_kernel"][axis] - 1)
    row.require(at(size, "min") + room > 0)
    return derived(lambda each: (each + room - 1) // row["strides"][axis] + 1, size)


def _inputs(row: Row) -> dict[str, Sizes]:
    batch, channels, height, width, filters = row.shape
    groups, parts = row["groups"], row["deformable_groups"]
    # Both kinds of groups have to divide the channels.
    channels, filters = (-(-at(each, "opt") // 6) * 6 for each in (channels, filters))
    taps = parts * math.prod(row["_kernel"])
    sizes = [_output_size(row, size, axis) for axis, size in enumerate((height, width))]
    return {
        "Input": [batch, channels, height, width],
        "Offset": [batch, 2 * taps, *sizes],
        "Filter": [filters, channels // groups, *row["_kernel"]],
        **({"Mask": [batch, taps, *sizes]} if row["masked"] else {}),
    }


def _call(a: Any, x: Any, offsets: Any, filters: Any, mask: Any) -> Any:
    settings = a.strides, a.paddings, a.dilations, a.deformable_groups, a.groups
    return paddle.vision.ops.deform_conv2d(x, offsets, filters, None, *settings, mask)


RECORDS = [
    Record(
        "deformable_conv",
        _call,
        saved_as={"deformable_conv": "Input Offset Filter Mask"},
        factors={
            "strides": {"": [1, 1], "strided": [2, 3]},
            "paddings": {"": [0, 0], "padded": [1, 2]},
            "dilations": {"": [1, 1], "dilated": [2, 3]},
            "groups": {"": 1, "grouped": 3},
            "deformable_groups": {"": 1, "two_fields": 2, "three_fields": 3},
            "masked": {"": True, "unmasked": False},
            "_kernel": {"": [3, 2], "k1x1": [1, 1], "k3x3": [3, 3]},
        },
        geometry=["groups", "deformable_groups", "masked"],
        inputs=_inputs,
        axes={"batch": (1, 2, 3), "channels": 6, "height": (5, 6, 8), "width": (7, 9, 10), "filters": 12},
        along="width",
        long=LONG_SIDE,
        data=("distinct", "halves", "far", "sparse", "equal"),
        large_data=("distinct", "whole"),
        makers={"Offset": _offsets, "Filter": like_weights, "Mask": _mask},
        models={
            "model": example(
                Input=[1, 256, 19, 19],
                Offset=[1, 18, 19, 19],
                Filter=[256, 256, 3, 3],
                Mask=[1, 9, 19, 19],
                paddings=[1, 1],
            )
        },
        examples={"image_by_image": example("dynamic", im2col_step=1)},
        invalid={
            "channels": example(Filter=[12, 5, 3, 2]),
            "offset_channels": example(Offset=[2, 6, 4, 8]),
            "offset_size": example(Offset=[2, 12, 4, 7]),
            "mask_channels": example(Mask=[2, 12, 4, 8]),
            "filters": example("grouped", Filter=[4, 2, 3, 2]),
            "stride_zero": example(strides=[1, 0]),
        },
        quirks={
            "it divides by 0 groups, and crashes": lambda a, *tensors: 0 in (a.groups, a.deformable_groups)
        },
    )
]

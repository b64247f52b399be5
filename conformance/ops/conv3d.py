import functools
from collections.abc import Mapping
from typing import Any

from conformance.ops.conv2d import GROWTH, TOO_SMALL, call, convolution, every_channel, transposed_call
from conformance.planning.calls import F
from conformance.planning.images import LAYOUTS, VOLUME_LAYOUTS, VOLUME_PADDINGS
from conformance.planning.record import Factor, example


def _transposed_call(a: Any, x: Any, filters: Any) -> Any:
    """The function takes the 3-D names of the layouts, and saves the 2-D ones."""
    layout = {"NCHW": "NCDHW", "NHWC": "NDHWC"}.get(a.data_format)
    return transposed_call(F.conv3d_transpose, a, x, filters, layout) if layout else None


_AXES = {
    "batch": (1, 2, 3),
    "channels": 9,
    "depth": (3, 4, 6),
    "height": (3, 5, 6),
    "width": (4, 7, 8),
    "filters": 6,
}
_GEOMETRY: Mapping[str, Factor] = {
    "strides": {
        "": [1, 1, 1],
        "strided": [2, 1, 3],
        "halved": [2, 2, 2],
        "tiled": lambda row: row["_kernel"],
    },
    "dilations": {"": [1, 1, 1], "dilated": [2, 1, 3]},
    "groups": {"": 1, "grouped": 3, "per_channel": every_channel},
    "padding": VOLUME_PADDINGS,
    "data_format": VOLUME_LAYOUTS,
    "_kernel": {
        "": [2, 3, 2],
        "k1x1x1": [1, 1, 1],
        "k3x3x3": [3, 3, 3],
        "k1x3x3": [1, 3, 3],
        "k3x1x1": [3, 1, 1],
    },
}

RECORDS = [
    convolution(
        "conv3d",
        functools.partial(call, F.conv3d),
        _GEOMETRY,
        {},
        axes=_AXES,
        saved_as={"conv3d": "Input Filter"},
        models={
            "model": example(Input=[1, 64, 4, 7, 7], Filter=[64, 64, 3, 3, 3], paddings=[1, 1, 1]),
            "model_stem": example(
                Input=[1, 3, 4, 24, 24], Filter=[16, 3, 5, 7, 7], strides=[1, 2, 2], paddings=[2, 3, 3]
            ),
        },
        examples={
            # A faster algorithm may spread a NaN further, unless the filter has one tap.
            "nonfinite": example("k1x1x1 data:lone_nan data:lone_neginf data:lone_posinf"),
            "temporal": example(Filter=[6, 9, 3, 1, 1], paddings=[1, 0, 0]),
            "atrous": example("k3x3x3", dilations=[1, 2, 2], paddings=[1, 2, 2]),
            "multiplier2": example("per_channel", Filter=[18, 1, 2, 3, 2]),
        },
        invalid={
            "rank4": example(Input=[2, 9, 5, 7]),
            "channels": example(Filter=[6, 8, 2, 2, 2]),
            "groups": example("grouped", Filter=[4, 3, 2, 2, 2]),
            "two_strides": example(strides=[1, 1]),
            "stride_zero": example(strides=[0, 1, 1]),
            "dilation_zero": example(dilations=[1, 1, 0]),
            "four_pads": example(paddings=[1, 1, 1, 1]),
            "deep_filter": example(Filter=[6, 9, 5, 2, 2]),
        },
        quirks=TOO_SMALL,
    ),
    convolution(
        "conv3d_transpose",
        _transposed_call,
        {**_GEOMETRY, "data_format": LAYOUTS, "growth": GROWTH},
        {},
        axes=_AXES,
        saved_as={"conv3d_transpose": "Input Filter"},
        models={"model": example("halved", Input=[1, 128, 4, 6, 6], Filter=[128, 64, 2, 2, 2])},
        examples={
            "doubling": example("halved k3x3x3 output_padding", paddings=[1, 1, 1]),
            "atrous": example("k3x3x3", dilations=[1, 2, 2], paddings=[1, 2, 2]),
            "size_beats_padding": example("strided output_size", output_padding=[0, 0, 1]),
        },
        invalid={
            "rank4": example(Input=[2, 9, 5, 7]),
            "channels": example(Filter=[8, 2, 2, 2, 2]),
            "padding_of_a_stride": example("halved", output_padding=[2, 0, 0]),
            "size_below": example("halved", output_size=[7, 11, 14]),
            "size_above": example("halved", output_size=[10, 11, 14]),
            "overcrop": example(paddings=[3, 0, 0]),
        },
    ),
]

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from conformance.cases.data import EXACT, FINITE, like_weights
from conformance.planning.calls import F
from conformance.planning.images import (
    LAYOUTS,
    LONG_SIDE,
    PADDINGS,
    SIDED_PADDINGS,
    in_layout,
    padding_of,
    weighted,
)
from conformance.planning.record import SHAPE, SHAPE_MODE, Factor, Record, Row, example
from conformance.planning.sizes import Size, Sizes, at, derived

_ROOM = {2: 12, 3: 3}
"""The reach of the largest filter that the usual image holds, by its number of spatial axes."""
_MAX_PRODUCTS = 4 * 10**8
"""Every pair and triple has a row below this, so the largest values need not all meet in one."""


def _reaches(row: Row) -> list[int]:
    return [gap * (taps - 1) for gap, taps in zip(row["dilations"], row["_kernel"], strict=True)]


def _widened(row: Row, channels: Size) -> Size:
    return derived(lambda each: each * row["_width"], channels) if "_width" in row.labels else channels


def inputs_of(is_transposed: bool, row: Row) -> dict[str, Sizes]:
    """With no axis for the filters, there is one for each channel."""
    batch, channels, *others = row.shape
    axes = len(row["_kernel"])
    channels, groups, sides = weighted(row, _widened(row, channels)), row["groups"], others[:axes]
    count = at(channels, "opt")
    filters = at(others[axes], "opt") if others[axes:] else count
    if (reach := max(_reaches(row))) > _ROOM[axes] and not is_transposed:
        sides = [derived(lambda each: each + reach, side) for side in sides]
    filters = max(filters // groups, 1) * groups
    outer = [count, filters // groups] if is_transposed else [filters, count // groups]
    steps = [at(each, "max") for each in (batch, *sides)] + row["strides"] * is_transposed
    row.require(math.prod([*steps, *outer, *row["_kernel"]]) <= _MAX_PRODUCTS)
    # TensorRT-RTX takes a minute to build these together.
    row.require(
        not (is_transposed and groups > 1000 and row.labels["dilations"] and row[SHAPE_MODE] == "dynamic")
    )
    x = in_layout(row["data_format"], [batch, channels, *sides])
    return {"Input": x, "Filter": [*outer, *row["_kernel"]]}


def _depthwise_transposed_inputs(row: Row) -> dict[str, Sizes]:
    row.require(row.labels[SHAPE] != "empty_axis")  # An image with no pixels has nothing to spread.
    # TensorRT-RTX takes minutes to build these together.
    row.require(not (row["groups"] > 1000 and row.labels["dilations"] and row.labels["strides"]))
    return inputs_of(True, row)


def every_channel(row: Row) -> int:
    count = at(_widened(row, row.shape[1]), "opt")
    row.require(count)
    return count


def centred(row: Row) -> dict[str, Any]:
    return {"paddings": [each // 2 for each in _reaches(row)]}


def convolution(
    op: str,
    call: Callable[..., Any],
    geometry: Mapping[str, Factor],
    others: Mapping[str, Factor],
    **more: Any,
) -> Record:
    usual: dict[str, Any] = {
        "inputs": functools.partial(inputs_of, "transpose" in op),
        "axes": {**_IMAGE, "filters": 12},
        "along": "channels",
        "makers": {"Filter": like_weights},
    }
    return Record(
        op,
        call,
        factors={**geometry, **others},
        geometry=list(geometry),
        long=LONG_SIDE,
        data=FINITE,
        large_data=EXACT,
        **usual | more,
    )


def call(function: Any, a: Any, x: Any, filters: Any) -> Any:
    return function(x, filters, None, a.strides, padding_of(a), a.dilations, a.groups, a.data_format)


def transposed_call(function: Any, a: Any, x: Any, filters: Any, layout: str = "") -> Any:
    if a.output_size and a.output_padding:
        return None
    shared = {"groups": a.groups, "dilation": a.dilations, "data_format": layout or a.data_format}
    extra = {"output_size": a.output_size} if a.output_size else {"output_padding": a.output_padding or 0}
    return function(x, filters, None, a.strides, padding_of(a), **shared, **extra)


def _depthwise_transposed_call(a: Any, x: Any, filters: Any) -> Any:
    """The function picks this op only where each of several channels has one filter to itself."""
    is_picked = a.groups > 1 and filters.shape[:2] == (a.groups, 1)
    return transposed_call(F.conv2d_transpose, a, x, filters) if is_picked else None


def _output_size(row: Row) -> dict[str, Any]:
    """The largest that the strides allow."""
    count = len(row["strides"])
    pads = row["padding"]["paddings"] if "padding_algorithm" not in row["padding"] else [0] * count
    sides = [pads[place * len(pads) // (2 * count)] for place in range(2 * count)]
    axes = zip(row.shape[2:], row["strides"], _reaches(row), sides[::2], sides[1::2], strict=False)
    return {
        "output_size": [
            at(size, "opt") * stride + reach - before - after for size, stride, reach, before, after in axes
        ]
    }


_IMAGE: Mapping[str, Size] = {"batch": (1, 2, 3), "channels": 6, "height": (7, 9, 11), "width": (6, 12, 13)}
_GEOMETRY: Mapping[str, Factor] = {
    "strides": {"": [1, 1], "strided": [2, 3], "halved": [2, 2], "tiled": lambda row: row["_kernel"]},
    "dilations": {"": [1, 1], "dilated": [2, 3], "atrous": [12, 12]},
    "groups": {
        "": 1,
        "grouped": 3,
        "per_channel": every_channel,
        "paired": lambda row: max(every_channel(row) // 2, 1),
    },
    "padding": {**PADDINGS, "centred": centred},
    "data_format": LAYOUTS,
    "_kernel": {"": [3, 2], "k1x1": [1, 1], "k3x3": [3, 3], "k7x5": [7, 5], "k10x10": [10, 10]},
}
_UNPAIRED: Mapping[str, Factor] = {
    "strides": {"rows_halved": [2, 1], "columns_halved": [1, 2], "quartered": [4, 4]},
    "padding": SIDED_PADDINGS,
    "dilations": {"gap2": [2, 2], "gap4": [4, 4], "column_gap": [1, 2]},
    "_kernel": {"k2x2": [2, 2], "k5x5": [5, 5], "k7x7": [7, 7], "k1x7": [1, 7], "k7x1": [7, 1]},
}
_DOWNSAMPLING = {
    f"downsampling_{kernel}": example(f"{kernel} halved centred wide fp16")
    for kernel in ("k3x3", "k5x5", "k7x7")
}
"""As backbones have it, where a kernel is likeliest to be special."""
_WHOLE_IMAGE = {
    f"whole_image_{padding}": example(f"k3x3 {padding}", Input=[2, 6, 3, 3])
    for padding in ("valid", "centred")
}
"""Only without padding is that a fully connected layer."""
_WIDTHS: Mapping[str, Factor] = {"_width": {"": 1, "wide": 12}}
GROWTH: Factor = {
    "": {},
    "output_padding": lambda row: {"output_padding": [each - 1 for each in row["strides"]]},
    "output_size": _output_size,
}
TOO_SMALL = {
    "an image too small for an output goes unchecked, and gives any size": lambda a, x, filters: any(
        (taps - 1) * gap >= size + 2 * max(a.paddings)
        for size, gap, taps in zip(
            x.shape[1 if a.data_format.endswith("C") else 2 :], a.dilations, filters.shape[2:], strict=False
        )
        if a.padding_algorithm != "SAME"
    )
}

RECORDS = [
    convolution(
        "conv2d",
        functools.partial(call, F.conv2d),
        _GEOMETRY,
        _WIDTHS,
        unpaired=_UNPAIRED,
        saved_as={"conv2d": "Input Filter"},
        models={
            "model": example("", Input=[1, 512, 7, 7], Filter=[512, 512, 3, 3], paddings=[1, 1]),
            "model_stem": example("halved", Input=[1, 3, 64, 64], Filter=[64, 3, 7, 7], paddings=[3, 3]),
            "model_pointwise": example("", Input=[1, 2048, 7, 7], Filter=[256, 2048, 1, 1]),
        },
        examples={
            # A faster algorithm may spread a NaN further, unless the filter has one tap.
            "nonfinite": example("k1x1 data:lone_nan data:lone_neginf data:lone_posinf"),
            "deeplab": example("k3x3 centred wide", dilations=[2, 2], paddings=[2, 2]),
            "resnext": example("k3x3 centred", Input=[1, 128, 7, 7], Filter=[128, 4, 3, 3], groups=32),
            **_DOWNSAMPLING,
            **_WHOLE_IMAGE,
        },
        invalid={
            "rank3": example(Input=[6, 7, 10]),
            "channels": example(Filter=[4, 5, 2, 2]),
            "groups": example("grouped", Filter=[4, 2, 2, 2]),
            "stride_zero": example(strides=[1, 0]),
            "dilation_zero": example(dilations=[0, 1]),
            "three_pads": example(paddings=[1, 1, 1]),
            "algorithm": example(padding_algorithm="FULL"),
            "wide_filter": example(Filter=[4, 6, 10, 2]),
            "shrunk": example("dynamic min", Filter=[4, 6, 8, 2]),
        },
        quirks=TOO_SMALL,
    ),
    convolution(
        "depthwise_conv2d",
        functools.partial(call, F.conv2d),
        {**_GEOMETRY, "groups": {"": every_channel}},
        _WIDTHS,
        unpaired=_UNPAIRED,
        saved_as={"depthwise_conv2d": "Input Filter"},
        models={"model": example(Input=[1, 576, 14, 14], Filter=[576, 1, 5, 5], groups=576, paddings=[2, 2])},
        examples={"multiplier1": example("dynamic", Filter=[6, 1, 3, 2]), **_DOWNSAMPLING, **_WHOLE_IMAGE},
        invalid={"groups": example(groups=1), "filters": example(Filter=[8, 1, 2, 2])},
        quirks=TOO_SMALL,
    ),
    convolution(
        "conv2d_transpose",
        functools.partial(transposed_call, F.conv2d_transpose),
        {**_GEOMETRY, "growth": GROWTH},
        _WIDTHS,
        unpaired=_UNPAIRED,
        saved_as={"conv2d_transpose": "Input Filter output_size"},
        models={"model": example("halved", Input=[1, 256, 10, 10], Filter=[256, 128, 4, 4], paddings=[1, 1])},
        examples={
            "size_beats_padding": example("strided output_size", output_padding=[0, 1]),
            "upsampling": example("halved per_channel", Filter=[6, 1, 4, 4], paddings=[1, 1]),
        },
        invalid={
            "channels": example(Filter=[5, 2, 2, 2]),
            "padding_of_a_stride": example("halved", output_padding=[0, 2]),
            "size_below": example("halved", output_size=[18, 24]),
            "size_above": example("halved", output_size=[19, 26]),
            "overcrop": example(paddings=[7, 0]),
        },
    ),
    convolution(
        "depthwise_conv2d_transpose",
        _depthwise_transposed_call,
        {
            "strides": _GEOMETRY["strides"],
            "dilations": {"": [1, 1], "dilated": [2, 3]},
            "padding": PADDINGS,
            "data_format": LAYOUTS,
            "_kernel": {"": [3, 2], "k1x1": [1, 1], "k4x4": [4, 4]},
            "growth": GROWTH,
        },
        {"groups": {"": every_channel}, **_WIDTHS},
        inputs=_depthwise_transposed_inputs,
        axes=_IMAGE,
        along="width",  # It sums no channels, and thousands of groups are slow to build.
        saved_as={"depthwise_conv2d_transpose": "Input Filter output_size"},
        models={
            "model": example("halved k4x4", [1, 256, 10, 10], paddings=[1, 1]),
            "model_eightfold": example(
                "", [1, 64, 5, 5], Filter=[64, 1, 16, 16], strides=[8, 8], paddings=[4, 4]
            ),
        },
        examples={
            "multiplier2": example("strided", Filter=[6, 2, 3, 2]),
            "size_beats_padding": example("strided output_size", output_padding=[0, 1]),
        },
        invalid={
            "channels": example(Filter=[3, 1, 2, 2], groups=3),
            "padding_of_a_stride": example("halved", output_padding=[0, 2]),
            "size_below": example("halved", output_size=[18, 24]),
            "overcrop": example(paddings=[7, 0]),
        },
    ),
]

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from conformance.cases.data import EXACT, FINITE, like_weights
from conformance.planning.calls import F
from conformance.planning.images import LAYOUTS, LONG_SIDE, PADDINGS, in_layout, padding_of, weighted
from conformance.planning.record import SHAPE_MODE, Factor, Record, Row, example
from conformance.planning.sizes import Size, Sizes, at, derived

_ROOM = 12
"""The reach of the largest filter that the usual image holds."""
_MAX_PRODUCTS = 4 * 10**8
"""Every pair and triple has a row below this, so the largest values need not all meet in one."""


def _reaches(row: Row) -> list[int]:
    return [gap * (taps - 1) for gap, taps in zip(row["dilations"], row["_kernel"], strict=True)]


def _widened(row: Row, channels: Size) -> Size:
    return derived(lambda each: each * row["_width"], channels)


def _inputs(is_transposed: bool, row: Row) -> dict[str, Sizes]:
    batch, channels, height, width, filters = row.shape
    channels, groups = weighted(row, _widened(row, channels)), row["groups"]
    count, filters = at(channels, "opt"), at(filters, "opt")
    if (reach := max(_reaches(row))) > _ROOM and not is_transposed:
        height, width = (derived(lambda each: each + reach, side) for side in (height, width))
    filters = max(filters // groups, 1) * groups
    outer = [count, filters // groups] if is_transposed else [filters, count // groups]
    steps = [at(each, "max") for each in (batch, height, width)] + row["strides"] * is_transposed
    row.require(math.prod([*steps, *outer, *row["_kernel"]]) <= _MAX_PRODUCTS)
    # TensorRT-RTX takes a minute to build these together.
    row.require(
        not (is_transposed and groups > 1000 and row.labels["dilations"] and row[SHAPE_MODE] == "dynamic")
    )
    x = in_layout(row["data_format"], [batch, channels, height, width])
    return {"Input": x, "Filter": [*outer, *row["_kernel"]]}


def _every_channel(row: Row) -> int:
    count = at(_widened(row, row.shape[1]), "opt")
    row.require(count)
    return count


def _convolution(
    op: str, call: Callable[..., Any], groups: Factor, factors: Mapping[str, Factor], **more: Any
) -> Record:
    factors = {
        "strides": {"": [1, 1], "strided": [2, 3], "halved": [2, 2], "tiled": lambda row: row["_kernel"]},
        "dilations": {"": [1, 1], "dilated": [2, 3], "atrous": [12, 12]},
        "groups": groups,
        "padding": {**PADDINGS, "centred": lambda row: {"paddings": [each // 2 for each in _reaches(row)]}},
        "data_format": LAYOUTS,
        "_kernel": {"": [3, 2], "k1x1": [1, 1], "k3x3": [3, 3], "k7x5": [7, 5], "k10x10": [10, 10]},
        **factors,
    }
    return Record(
        op,
        call,
        factors={**factors, "_width": {"": 1, "wide": 12}},
        geometry=list(factors),
        inputs=functools.partial(_inputs, "transpose" in op),
        axes={"batch": (1, 2, 3), "channels": 6, "height": (7, 9, 11), "width": (6, 12, 13), "filters": 12},
        along="channels",
        long=LONG_SIDE,
        data=FINITE,
        large_data=EXACT,
        makers={"Filter": like_weights},
        **more,
    )


def _call(a: Any, x: Any, filters: Any) -> Any:
    return F.conv2d(x, filters, None, a.strides, padding_of(a), a.dilations, a.groups, a.data_format)


def _transposed_call(a: Any, x: Any, filters: Any) -> Any:
    if a.output_size and a.output_padding:
        return None
    shared = {"groups": a.groups, "dilation": a.dilations, "data_format": a.data_format}
    extra = {"output_size": a.output_size} if a.output_size else {"output_padding": a.output_padding or 0}
    return F.conv2d_transpose(x, filters, None, a.strides, padding_of(a), **shared, **extra)


def _output_size(row: Row) -> dict[str, Any]:
    """The largest that the strides allow."""
    pads = row["padding"]["paddings"] if "padding_algorithm" not in row["padding"] else [0, 0]
    totals = [sum(pads[:2]), sum(pads[2:])] if len(pads) == 4 else [2 * each for each in pads]
    axes = zip(row.shape[2:4], row["strides"], row["dilations"], row["_kernel"], totals, strict=True)
    return {
        "output_size": [
            at(size, "opt") * stride + gap * (taps - 1) - total for size, stride, gap, taps, total in axes
        ]
    }


_GROUPS: Factor = {
    "": 1,
    "grouped": 3,
    "per_channel": _every_channel,
    "paired": lambda row: max(_every_channel(row) // 2, 1),
}
_TOO_SMALL = {
    "an image too small for an output goes unchecked, and gives any size": lambda a, x, filters: any(
        (taps - 1) * gap >= size + 2 * max(a.paddings)
        for size, gap, taps in zip(
            x.shape[1 if a.data_format == "NHWC" else 2 :], a.dilations, filters.shape[2:], strict=False
        )
        if a.padding_algorithm != "SAME"
    )
}

RECORDS = [
    _convolution(
        "conv2d",
        _call,
        _GROUPS,
        {},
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
        quirks=_TOO_SMALL,
    ),
    _convolution(
        "depthwise_conv2d",
        _call,
        {"": _every_channel},
        {},
        saved_as={"depthwise_conv2d": "Input Filter"},
        models={"model": example(Input=[1, 576, 14, 14], Filter=[576, 1, 5, 5], groups=576, paddings=[2, 2])},
        examples={"multiplier1": example("dynamic", Filter=[6, 1, 3, 2])},
        invalid={"groups": example(groups=1), "filters": example(Filter=[8, 1, 2, 2])},
        quirks=_TOO_SMALL,
    ),
    _convolution(
        "conv2d_transpose",
        _transposed_call,
        _GROUPS,
        {
            "growth": {
                "": {},
                "output_padding": lambda row: {"output_padding": [each - 1 for each in row["strides"]]},
                "output_size": _output_size,
            }
        },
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
]

import functools
import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from conformance.cases.case import MIXED
from conformance.cases.data import Draw
from conformance.planning.calls import F, paddle
from conformance.planning.images import LAYOUTS, LONG_SIDE, in_layout, weighted
from conformance.planning.quantizing import (
    ACTIVATIONS,
    E4M3,
    SCALES,
    activations,
    fp8_quirk,
    quantize_call,
    scales,
)
from conformance.planning.record import DTYPE, SHAPE, Factor, Input, Record, Row, example
from conformance.planning.sizes import at, derived
from reference.catalogue import catalogue
from reference.dtypes import Array
from reference.quantizing import Grid, grid_of

_WEIGHTS = 0.5
"""How far the second operand reaches."""
_FACTORS: Mapping[str, Factor] = {
    "levels": {"": {}, "ties_away": {"round_type": 1}, "fp8": {"qmax": E4M3}},
    "granularity": {"": "channel", "per_tensor": "tensor"},
    "output": {"": False, "requantized": True},
    "_scale": SCALES,
}


def _scales(row: Row, slots: str, channels: int, terms: int) -> dict[str, Input]:
    kind, qmax = row["_scale"], row["levels"].get("qmax", 127)
    count, of_tensors = channels if row["granularity"] == "channel" else 1, kind.replace("dead", "calibrated")
    row.require(count > 1 or kind != "dead")
    typical_sum = 2.0 ** round(math.log2(ACTIVATIONS * _WEIGHTS * math.sqrt(max(terms, 1)) / 3))
    found = [scales(row, of_tensors, 1, qmax), scales(row, kind, count, qmax, _WEIGHTS)]
    if row["output"]:
        found.append(scales(row, of_tensors, 1, qmax, typical_sum))
    return dict(zip(slots.split(), found, strict=False))


def _convolution_inputs(row: Row) -> dict[str, Any]:
    batch, channels, height, width, filters = row.shape
    times = 8 if row["groups"] == 2 else 1  # Groups in INT8 have a multiple of 4 channels.
    channels = weighted(row, derived(lambda each: each * times, channels))
    count, groups = at(channels, "opt"), row["groups"]
    row.require(count)
    filters = max(at(filters, "opt") * times // groups, 1) * groups
    shape = [filters, count // groups, *row["_kernel"]]
    return {
        "Input": in_layout(row["data_format"], [batch, channels, height, width]),
        "Filter": shape,
        **_scales(row, "InputScale FilterScale OutputScale", filters, math.prod(shape[1:])),
    }


def _matmul_inputs(row: Row) -> dict[str, Any]:
    batch, rows, inner, columns = row.shape
    leading, is_weight = {2: [batch], 3: [batch, rows], 4: [batch, 2, rows]}[row["_rank"]], row["_weight"]
    row.require(row["_rank"] > 2 or row.labels[SHAPE] != "long_rows")
    if is_weight or row["granularity"] == "channel":
        inner, columns = weighted(row, inner), at(columns, "opt")
    matrix = [columns, inner] if row["trans_y"] else [inner, columns]
    return {
        "X": [*leading, inner],
        "Y": Input(matrix if is_weight else [*leading[:-1], *matrix], is_weight=is_weight),
        **_scales(row, "XScale YScale OutScale", at(columns, "opt"), at(inner, "opt")),
    }


def _held_by_fp16(values: Array) -> Array:
    """A `mixed` engine may round one operand and not the other, and so move it to another level."""
    return values.astype(np.float16)


def _first_operand(draw: Draw) -> Array:
    return activations(draw) if draw.kind == "adjacent" else _held_by_fp16(activations(draw))


def _second_operand(draw: Draw) -> Array:
    return _held_by_fp16(draw.within(_WEIGHTS / 8, _WEIGHTS * 1.25))


def _scale(reach: float, draw: Draw) -> Array:
    """For a model's op, whose scales are not given."""
    return _held_by_fp16(draw.within(reach * 0.75, reach * 1.25, signed=False))


def _data(row: Row) -> list[str]:
    return ["distinct", "ties", "round", "sparse", "neginf", *["adjacent"] * (row.labels[DTYPE] != MIXED)]


def _snapped(a: Any, x: Any, scale: Any, axis: int, is_proof: bool) -> Any:
    """Paddle 3.3 runs the wrong kernel for dequantize_linear, so the proof spells that op out."""
    size, qmin = math.prod(scale.shape), -a.qmax - (a.qmax != E4M3)
    attrs = SimpleNamespace(
        **vars(a),
        quant_axis=axis if size > 1 else -1,
        bit_length=8,
        qmin=qmin,
        is_test=True,
        only_observer=False,
    )
    others = scale, paddle.zeros([size]), None, None
    levels = quantize_call("quantize_linear", attrs, x, *others)
    if not is_proof:
        return quantize_call("dequantize_linear", attrs, levels, *others)
    aligned = paddle.reshape(scale, [size, *[1] * (x.ndim - axis - 1 if size > 1 else 0)])
    return paddle.divide(paddle.multiply(levels, aligned), paddle.full([1], a.qmax, scale.dtype))


def _call(product: Callable[..., Any], is_proof: bool, a: Any, x: Any, y: Any, *given: Any) -> Any:
    x_scale, y_scale, output_scale = given
    result = product(a, _snapped(a, x, x_scale, -1, is_proof), _snapped(a, y, y_scale, _axis(a), is_proof))
    return _snapped(a, result, output_scale, -1, is_proof) if output_scale else result


def _axis(a: Any) -> int:
    """Of the second operand's output channels."""
    return 0 if getattr(a, "trans_y", True) else 1


def _quantized(op: str, a: Any, x: Array, y: Array, *given: Any) -> list[tuple[Array, Grid]]:
    x_scale, y_scale, output_scale = given
    tensors = [(x, x_scale, -1), (y, y_scale, _axis(a) if y_scale.size > 1 else -1)]
    if output_scale is not None and a.qmax == E4M3:
        tensors.append(
            (np.asarray(catalogue()[op].function(x, y, x_scale, y_scale, **vars(a))), output_scale, -1)
        )
    return [(each, grid_of(each, scale, axis, a.qmax, a.round_type)) for each, scale, axis in tensors]


def _graph(op: str, product: Callable[..., Any], factors: Mapping[str, Factor], **more: Any) -> Record:
    first, second, first_scale, second_scale, _ = catalogue()[op].inputs
    return Record(
        op,
        functools.partial(_call, product, False),
        proof=functools.partial(_call, product, True),
        is_graph=True,
        factors={**_FACTORS, **factors},
        geometry=["levels", "output", "_scale"],
        long=LONG_SIDE,
        portable=lambda row: row.labels["levels"] != "fp8",
        data=_data,
        large_data=("distinct", "ties", "sparse"),
        makers={
            first: _first_operand,
            second: _second_operand,
            first_scale: functools.partial(_scale, ACTIVATIONS),
            second_scale: functools.partial(_scale, _WEIGHTS),
        },
        quirks={
            "the number of scales goes unchecked": lambda a, x, y, _, scale, __: (
                scale.size not in (1, y.shape[_axis(a)])
            ),
            "empty weights with a scale for each channel kill it": lambda a, x, y, _, scale, __: (
                scale.size > 1 and not y.size
            ),
            **fp8_quirk(functools.partial(_quantized, op)),
        },
        **more,
    )


def _convolution(op: str, groups: Factor, filters: int, **more: Any) -> Record:
    return _graph(
        op,
        lambda a, x, weights: F.conv2d(
            x, weights, None, a.strides, a.paddings, a.dilations, a.groups, a.data_format
        ),
        {
            "strides": {"": [1, 1], "strided": [2, 1]},
            "paddings": {"": [0, 0], "padded": [1, 2], "uneven": [0, 1, 2, 1]},
            "dilations": {"": [1, 1], "dilated": [1, 2]},
            "groups": groups,
            "data_format": LAYOUTS,
            "_kernel": {"": [3, 2], "k1x1": [1, 1], "k3x3": [3, 3]},
        },
        inputs=_convolution_inputs,
        axes={
            "batch": (1, 2, 3),
            "channels": 6,
            "height": (7, 9, 11),
            "width": (6, 12, 13),
            "filters": filters,
        },
        along="channels",
        invalid={
            "rank3": example(Input=[6, 7, 10]),
            "channels": example(Input=[1, 12, 7, 7]),
            "scales": example(FilterScale=Input([2], values=[0.5, 0.25])),
            "round_type": example(round_type=2),
        },
        **more,
    )


RECORDS = [
    _convolution(
        "quantized_conv2d",
        {"": 1, "grouped": 2},
        filters=10,
        models={
            "model": example("k3x3 requantized", [1, 64, 28, 28, 64], paddings=[1, 1]),
            "model_deep": example("k3x3 exact", [1, 512, 7, 7, 128], paddings=[1, 1]),
        },
        examples={
            "stem": example("k3x3", [1, 3, 32, 32, 32], strides=[2, 2], paddings=[1, 1]),
            "narrow_groups": example("exact", Filter=[10, 3, 3, 2], groups=2),
        },
    ),
    _convolution(
        "quantized_depthwise_conv2d",
        {"": lambda row: at(row.shape[1], "opt")},
        filters=6,
        models={"model": example("k3x3 requantized", [1, 256, 14, 14, 256], paddings=[1, 1])},
        examples={
            "halved": example("k3x3 exact requantized", [1, 32, 16, 16, 32], strides=[2, 2], paddings=[1, 1]),
            "multiplier2": example("exact", [2, 6, 9, 12, 12]),
        },
    ),
    _graph(
        "quantized_matmul",
        lambda a, x, y: paddle.matmul(x, y, False, a.trans_y),
        {
            "trans_y": {"": False, "trans_y": True},
            "_weight": {"": True, "fed": False},
            "_rank": {"": 3, "matrix": 2, "heads": 4},
        },
        inputs=_matmul_inputs,
        axes={"batch": (2, 3, 5), "rows": (3, 5, 8), "inner": (4, 7, 11), "columns": (2, 4, 9)},
        along="inner",
        models={
            "model": example("matrix requantized", [16, 1, 1024, 256]),
            "model_deep": example("exact", [1, 16, 3072, 128]),
            "model_attention": example("fed per_tensor trans_y heads", [6, 128, 64, 128]),
        },
        invalid={
            "inner": example(X=[2, 3]),
            "scales": example(YScale=Input([2], values=[0.5, 0.25])),
            "round_type": example(round_type=2),
        },
    ),
]

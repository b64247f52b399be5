import functools
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from conformance.cases.data import Draw
from conformance.planning.images import weighted
from conformance.planning.quantizing import E4M3, SCALES, activations, fp8_quirk, quantize_call, scales
from conformance.planning.record import Example, Factor, Input, Record, Row, example
from conformance.planning.sizes import at
from reference.dtypes import Array
from reference.quantizing import grid_of

_LEVELS: Factor = {
    "": {},
    "int4": {"bit_length": 4, "qmin": -8, "qmax": 7},
    "fp8": {"qmin": -E4M3, "qmax": E4M3},
}


def _inputs(row: Row) -> dict[str, Any]:
    axis, kind = row["quant_axis"], row["_scale"]
    shape = row.resized({axis: weighted(row, row.shape[row.axis(axis)])} if axis >= 0 else {})
    count = at(shape[axis], "opt") if axis >= 0 else 1
    scale = scales(row, kind, count, row["levels"].get("qmax", 127), *[2**-10] * (kind == "small"))
    return {"X": shape, "Scale": scale, "ZeroPoint": Input([count], "int32")}


def _levels(draw: Draw) -> Array:
    qmax = draw.attrs["qmax"]
    if qmax == E4M3:
        every = np.arange(127, dtype=np.uint8).view(ml_dtypes.float8_e4m3fn).astype(np.float32)
        return np.asarray(every[draw.below(len(every))] * (1 - 2 * draw.below(2)))
    if draw.kind == "extremes":
        return np.asarray(np.take([-qmax - 1, qmax, 0, 1, -qmax, -1], draw.shuffled() % 6))
    return np.asarray((1 + draw.below(qmax)) * (1 - 2 * draw.below(2)))


def _scale(draw: Draw) -> Array:
    """No step is so near a power of 2 that it is one in fp16."""
    return draw.within(33, 55, signed=False)


def _zeros(draw: Draw) -> Array:
    return np.zeros(draw.size)


def _record(
    op: str,
    factors: Mapping[str, Factor],
    examples: Mapping[str, Example],
    invalid: Mapping[str, Example],
    quirks: Mapping[str, Any],
    x: Any,
    **more: Any,
) -> Record:
    return Record(
        op,
        functools.partial(quantize_call, op),
        saved_as={op: "X Scale ZeroPoint InAccum InState"},
        factors={"quant_axis": {"": -1, "axis0": 0, "axis1": 1}, "levels": _LEVELS, **factors},
        geometry=["quant_axis", "levels", *factors],
        inputs=_inputs,
        portable=lambda row: row.labels["levels"] != "fp8",
        makers={"X": x, "Scale": _scale, "ZeroPoint": _zeros},
        models={
            "model": example("", [1, 64, 56, 56]),
            "model_filters": example("axis0", [256, 64, 3, 3]),
            "model_linear": example("axis1", [64, 3072]),
        },
        examples={
            "observer": example(only_observer=True),
            "observer_axis0": example("axis0 fp16", only_observer=True),
            "observer_axis1": example("axis1 dynamic", only_observer=True),
            "fewer_levels_than_bits": example("int4", bit_length=8),
            "more_levels_than_bits": example("axis1", bit_length=4),
            "int16": example(bit_length=16, qmin=-32768, qmax=32767),
            "qmin_unread": example("exact", qmin=-127),
            "zero_point_unread": example(ZeroPoint=Input([1], "float32", values=[5.0])),
            "scalar_scale": example(Scale=Input([], values=[19.7]), ZeroPoint=Input([], "float32")),
            "running_figures": example(InAccum=Input([]), InState=Input([])),
            "minute_scale": example(Scale=Input([1], values=[3.1e-5])),
            "scales_nearly_alike": example("axis0", Scale=Input([3], values=[41.3, 41.5, 41.6])),
            **examples,
        },
        invalid={
            "scales": example("axis1", Scale=[4]),
            "one_scale": example("axis1", Scale=[1]),
            "shrunk": example("axis1 dynamic min", X=[2, (1, 5, 5), 3]),
            "integer_scale": example(Scale=Input([1], "int32")),
            **invalid,
        },
        quirks={
            "an empty input with a scale for each channel kills it": lambda a, x, *_: (
                a.quant_axis >= 0 and not x.size
            ),
            **quirks,
        },
        **more,
    )


RECORDS = [
    _record(
        "quantize_linear",
        {"round_type": {"": 0, "ties_away": 1}, "_scale": SCALES},
        examples={
            "e5m2": example("data:distinct data:ties", qmin=-57344, qmax=57344),
            "training": example("data:distinct", is_test=False),
        },
        invalid={
            "axis2": example(quant_axis=2, Scale=[7]),
            "minus2": example(quant_axis=-2),
            "round_type": example(round_type=2),
            "no_bits": example(bit_length=0),
            "bits17": example(bit_length=17),
        },
        quirks={
            "the number of scales goes unchecked": lambda a, x, scale, *_: (
                a.quant_axis in (0, 1) and x.shape[a.quant_axis :][:1] != (scale.size,)
            ),
            **fp8_quirk(lambda a, x, scale, *_: [(x, grid_of(x, scale, a.quant_axis, a.qmax, a.round_type))]),
        },
        x=activations,
        data=("distinct", "ties", "adjacent", "zeros", "subnormal", "tiny", "extremes", "nonfinite", "bits"),
    ),
    _record(
        "dequantize_linear",
        {"_scale": {**SCALES, "small": "small"}},  # Its step is a subnormal in fp16.
        examples={"ties_away": example(round_type=1)},
        invalid={},
        quirks={},
        x=_levels,
        data=("distinct", "extremes"),
        proof=lambda *_: None,  # Paddle 3.3 runs quantize_linear's kernel for it, except in a legacy program.
    ),
]

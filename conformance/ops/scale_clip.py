import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.cases.data import USUAL, clear_of_overflow
from conformance.planning.calls import paddle
from conformance.planning.record import Record, Row, example
from conformance.planning.sweeps import numbers
from reference.dtypes import Array

_LARGEST = float(np.finfo(np.float32).max)
_POINTWISE: dict[str, Any] = {"data": (*USUAL, "round"), "models": {"model": example("", [49, 256])}}


def _does_not_fit(a: Any, x: Array, *tensors: Array | None) -> bool:
    numbers = [*vars(a).values(), *(each.item() for each in tensors if each is not None and each.size == 1)]
    return x.dtype.kind == "i" and any(
        abs(np.float32(each)) >= 2.0 ** (8 * x.itemsize - 1) for each in numbers
    )


def _from_zero(bound: float) -> Callable[[Row], float]:
    def upper(row: Row) -> float:
        row.require(row["min"] == 0)
        return bound

    return upper


_QUIRKS = {"a number that does not fit the integer dtype is cast unchecked": _does_not_fit}

RECORDS = [
    Record(
        "scale",
        lambda a, x: (
            paddle.scale(x, a.scale, a.bias, a.bias_after_scale) if isinstance(a.bias, float) else None
        ),
        saved_as={"scale": "X ScaleTensor"},
        factors={
            "scale": {
                "": -2.7,
                "small": 0.3,
                "scale1": 1.0,
                "scale0": 0.0,
                "negated": -1.0,
                "near1": 1 + 2.0**-20,
            },
            "bias": {"": 1.9, "bias0": 0.0, "lowered": -0.3, "bias_tiny": 1e-8},
            "bias_after_scale": {"bias_after": True, "bias_before": False},
        },
        unpaired={
            "scale": numbers("scale", 2.0, 0.5, 255.0, 1 / 255, 1e9),
            "bias": numbers("bias", 1.0, -1.0, 0.5, -1e4, -1e9),
        },
        tensors={"ScaleTensor": "scale", "BiasTensor": "bias"},
        makers={"X": clear_of_overflow},
        invalid={"two_scales": example(ScaleTensor=[2])},
        quirks=_QUIRKS,
        **_POINTWISE,
    ),
    Record(
        "clip",
        lambda a, x: paddle.clip(x, a.min, a.max) if a.min == a.min and "float" in x.dtype else None,
        saved_as={"clip": "X Min Max"},
        factors={
            "min": {
                "": -1.7,
                "min0": 0.0,
                "raised": 0.3,
                "min_tiny": 1e-12,
                "min_lowest": -_LARGEST,
                "no_min": -math.inf,
            },
            "max": {
                "": 2.7,
                "max0": 0.0,
                "narrow": 0.3,
                "below0": -0.3,
                "max_large": 2.0**24 + 6,
                "max_largest": _LARGEST,
                "no_max": math.inf,
            },
        },
        unpaired={"max": {"unit": _from_zero(1.0), "relu6": _from_zero(6.0), "byte": _from_zero(255.0)}},
        tensors={"Min": "min", "Max": "max"},
        examples={
            "signed_unit": example(min=-1.0, max=1.0),
            "signed_byte": example(min=-128.0, max=127.0),
            "signed_six": example(min=-6.0, max=6.0),
            "probability": example(min=1e-7, max=1 - 1e-7),
        },
        invalid={"out_of_order": example(min=2.0, max=1.0), "no_bounds": example(min=math.nan, max=math.nan)},
        quirks=_QUIRKS,
        **_POINTWISE,
    ),
]

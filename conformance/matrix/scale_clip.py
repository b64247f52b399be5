import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.data import Draw, Shapes
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import Drawn, Setup, invalid
from conformance.matrix.terms.pointwise import EMPTY, ODD, Inputs, Plan, Variant
from reference.dtypes import Array, Tensors


def _between(low: float, high: float, draw: Draw, kind: str, shapes: Shapes) -> Array:
    return np.asarray(low + (high - low) * draw.below(1000) / 1000)


def _number(low: float, high: float) -> Drawn:
    return Drawn([1], make=partial(_between, low, high))


# A factor below 1 keeps the product from overflowing where the sum would not.
_AFTER = {"scale": -0.3, "bias": 1.7}
_BEFORE = Variant("bias_before", {**_AFTER, "bias_after_scale": False})
_SCALE_TENSORS: Inputs = {"X": EMPTY, "ScaleTensor": _number(0.2, 0.9), "BiasTensor": _number(-3, -1)}
_SCALE = Plan(
    "scale",
    _AFTER,
    "bias_after",
    [_BEFORE, _BEFORE, Variant("numbers_tensor", _AFTER, _SCALE_TENSORS), Variant("default", {})],
)

_BOUNDS = {"min": -1.7, "max": 2.7}
_CLIP = Plan(
    "clip",
    _BOUNDS,
    "between",
    [
        Variant("bounds_tensor", _BOUNDS, {"X": EMPTY, "Min": _number(-9, -3), "Max": _number(-1, 1)}),
        Variant("beyond_fp16", {"min": 0.3, "max": float(np.finfo(np.float32).max)}),
        Variant("no_lower_bound", {"min": -math.inf, "max": -0.3}),
        Variant("one_point", {"min": 0.3, "max": 0.3}),
    ],
)


def cases() -> Iterator[Case]:
    yield from _SCALE.floats()
    yield from replace(_SCALE, attrs={"scale": -2.7, "bias": 1.9}).integers()
    yield invalid("scale", Setup("two_scales", {"X": ODD, "ScaleTensor": [2]}))

    yield from _CLIP.floats()
    yield from replace(_CLIP, attrs={"min": -20.7, "max": 2.0**24 + 6}).integers()
    yield invalid("clip", Setup("out_of_order", {"X": ODD}, {"min": 2.0, "max": 1.0}))
    yield invalid("clip", Setup("no_bounds", {"X": ODD}))


def _unchecked_cast(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x = inputs["X"]
    if x.dtype.kind == "i" and any(
        not np.float32(each) < 2.0 ** (8 * x.itemsize - 1) for each in attrs.values()
    ):
        return "an attribute that does not fit the integer dtype is cast unchecked"
    return None


PADDLE_ACCIDENTS = {
    "scale": _unchecked_cast,
    "clip": lambda inputs, attrs: _unchecked_cast(inputs, attrs) or onednn_only(inputs, attrs),
}

from collections.abc import Iterator, Mapping
from typing import Any

import ml_dtypes
import numpy as np

from conformance.cases import Case
from conformance.data import Draw, Shapes, of_kind
from conformance.matrix.terms.accidents import Accident, onednn_only
from conformance.matrix.terms.cover import Setup, invalid, single
from conformance.matrix.terms.pointwise import ODD, Plan, Variant
from reference.dtypes import Array, Tensors


def _is_huge(x: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.isfinite(x) & (x > ml_dtypes.finfo(x.dtype).max / 8))


def _huge_only_in_extremes(draw: Draw, kind: str, shapes: Shapes) -> Array:
    """So that it does not depend on the seed which cases overflow in Paddle."""
    values = of_kind(draw, kind)
    return np.where(_is_huge(values), 8, values) if kind == "bits" else values


_APPROXIMATE = Variant("approximate", {"approximate": True})
_STEEP = Variant("steep", {"alpha": 2.3})
_MOBILENET = Variant("mobilenet", {"slope": 0.1666667})
_FLOATS_ONLY = [
    Plan("relu"),
    Plan("relu6", variants=[Variant("threshold_unread", {"threshold": 3.0})]),
    Plan("leaky_relu", variants=[_STEEP, Variant("negative", {"alpha": -0.3})]),
    Plan("sigmoid"),
    Plan("tanh"),
    Plan("gelu", variants=[_APPROXIMATE] * 4, makers={"X": _huge_only_in_extremes}),
    Plan("silu"),
    Plan(
        "hard_swish",
        variants=[Variant("attributes_unread", {"threshold": 4.0, "scale": 5.0, "offset": 2.0})],
        makers={"X": _huge_only_in_extremes},
    ),
    Plan(
        "hard_sigmoid", variants=[Variant("falling", {"slope": -0.7, "offset": 0.3}), _MOBILENET, _MOBILENET]
    ),
    Plan("sqrt"),
]


def cases() -> Iterator[Case]:
    for plan in _FLOATS_ONLY:
        yield from plan.floats()
        yield invalid(plan.op, Setup("integers", {"X": ODD}), "int32")
    for op in ("exp", "log", "floor", "abs"):
        plan = Plan(op)
        yield from plan.floats()
        if op == "abs":
            yield from plan.integers()
        else:
            yield from plan.engine("odd", "int32", "dynamic")
            yield from plan.engine("odd", "int64", "static")
        yield invalid(op, Setup("booleans", {"X": ODD}), "bool")
    # Only in float64 can Paddle vouch for the root of inf and of a subnormal.
    yield from Plan("sqrt").engine("odd", "float64", "dynamic")
    yield single("relu6", "default", Setup("scalar", {"X": []}))


def _overflow(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if inputs["X"].dtype.name in ("float32", "float64") and _is_huge(inputs["X"]).any():
        return "a large x is multiplied before it is divided, and overflows"
    return onednn_only(inputs, attrs)


def _fast_sqrt(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    x = inputs["X"]
    if x.dtype == np.float32 and (np.isposinf(x) | ((x != 0) & (abs(x) < np.finfo(np.float32).tiny))).any():
        return "the vectorised square root is NaN for inf, and may be inf for a subnormal"
    return onednn_only(inputs, attrs)


def _half_exp(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if inputs["X"].dtype == np.float16:
        return "the fp16 kernel gives up to 1e-4, not 0, for x between -61 and -53"
    return onednn_only(inputs, attrs)


PADDLE_ACCIDENTS: dict[str, Accident] = {
    **dict.fromkeys(["relu", "relu6", "leaky_relu", "sigmoid", "tanh", "abs"], onednn_only),
    **dict.fromkeys(["gelu", "hard_swish"], _overflow),
    "exp": _half_exp,
    "sqrt": _fast_sqrt,
}

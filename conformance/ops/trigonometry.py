from typing import Any

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.record import Input, Record, example
from conformance.planning.unary import of_floats, unary
from reference.dtypes import Array

_ORDINARY = ("distinct", "ties", "equal", "negative", "adjacent")
"""These kinds are moved into a function's domain. The others cross its edge."""


def _up_to_one(draw: Draw) -> Array:
    drawn = of_kind(draw)
    return np.where(abs(drawn) > 1, 1 / drawn, drawn) if draw.kind in _ORDINARY else drawn


def _from_one(draw: Draw) -> Array:
    drawn = of_kind(draw)
    return np.maximum(abs(drawn), 1 / abs(drawn)) if draw.kind in _ORDINARY else drawn


def _function(op: str, **more: Any) -> Record:
    return unary(op, of_floats(getattr(paddle, op)), **more)


# exp overflows before half of it does.
_NEAR_OVERFLOW = {
    "near_overflow": example("data:distinct", X=Input([2, 2], values=[89.0, -89.0, 90.0, -90.0]))
}

RECORDS = [
    *map(_function, ("sin", "cos", "tan", "atan", "asinh")),
    *(_function(op, makers={"X": _up_to_one}) for op in ("asin", "acos", "atanh")),
    *(_function(op, examples=_NEAR_OVERFLOW) for op in ("sinh", "cosh")),
    _function("acosh", makers={"X": _from_one}),
]

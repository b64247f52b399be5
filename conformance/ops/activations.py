from typing import Any

import ml_dtypes
import numpy as np

from conformance.cases.data import clear_of_overflow
from conformance.planning.calls import F, paddle
from conformance.planning.record import example
from conformance.planning.sweeps import numbers
from conformance.planning.unary import also_in_place, of_floats, unary
from reference.dtypes import Array


def _is_huge(x: Array) -> Array:
    return np.asarray(np.isfinite(x) & (x > ml_dtypes.finfo(x.dtype).max / 8))


_OVERFLOWS: dict[str, Any] = {
    "makers": {"X": clear_of_overflow},
    "quirks": {"a large x is multiplied before it is divided, and overflows": lambda a, x: _is_huge(x).any()},
}

RECORDS = [
    unary("relu", lambda a, x: F.relu(x)),
    unary(
        "relu6",
        lambda a, x: F.relu6(x) if a.threshold == 6 else None,
        examples={"threshold_unread": example(threshold=3.0)},
    ),
    unary(
        "leaky_relu",
        lambda a, x: F.leaky_relu(x, a.alpha),
        saved_as=also_in_place("leaky_relu"),
        renamed={"negative_slope": "alpha"},
        factors={"alpha": {"": 0.02, "steep": 2.3, "falling": -0.3, "alpha0": 0.0, "alpha1": 1.0}},
        unpaired={"alpha": numbers("alpha", 0.01, 0.1, 0.2, -1.0)},
        makers={"X": clear_of_overflow},
        quirks={"with a slope of 0, -inf stays": lambda a, x: not a.alpha and np.isneginf(x).any()},
    ),
    unary("sigmoid", of_floats(F.sigmoid)),
    unary("tanh", of_floats(paddle.tanh)),
    unary(
        "gelu",
        lambda a, x: F.gelu(x, a.approximate),
        factors={"approximate": {"": False, "approximate": True}},
        **_OVERFLOWS,
    ),
    unary(
        "silu",
        lambda a, x: F.silu(x),
        saved_as={"silu": "X", "swish": "X"},
        synonyms={"swish": lambda attrs: attrs if attrs.pop("beta", 1) == 1 else None},
    ),
    unary(
        "hard_swish",
        lambda a, x: F.hardswish(x) if (a.threshold, a.scale, a.offset) == (6, 6, 3) else None,
        saved_as={"hardswish": "X"},
        examples={"attributes_unread": example(threshold=4.0, scale=5.0, offset=2.0)},
        **_OVERFLOWS,
    ),
    unary(
        "hard_sigmoid",
        lambda a, x: F.hardsigmoid(x, a.slope, a.offset),
        saved_as={"hardsigmoid": "X"},
        factors={
            "slope": {"": 0.2, "sixth": 0.1666667, "falling": -0.7, "slope1": 1.0},
            "offset": {"": 0.5, "low": 0.3, "offset0": 0.0},
        },
        unpaired={"slope": numbers("slope", 0.25, 0.0), "offset": numbers("offset", 1.0, -0.5)},
    ),
    unary(
        "sqrt",
        of_floats(paddle.sqrt),
        saved_as=also_in_place("sqrt"),
        quirks={
            "the vectorised square root is NaN for inf, and may be inf for a subnormal": lambda a, x: (
                x.dtype == np.float32 and (np.isposinf(x) | (x != 0) & (abs(x) < 2.0**-126)).any()
            )
        },
    ),
    unary(
        "exp",
        lambda a, x: paddle.exp(x),
        quirks={
            "in fp16 it gives up to 1e-4, not 0, for x between -62 and -53": lambda a, x: (
                x.dtype == np.float16 and ((x > -62) & (x < -53)).any()
            )
        },
    ),
    unary("log", lambda a, x: paddle.log(x)),
    unary("floor", lambda a, x: paddle.floor(x)),
    unary("abs", lambda a, x: paddle.abs(x), saved_as=also_in_place("abs")),
]

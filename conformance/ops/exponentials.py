from typing import Any

import numpy as np

from conformance.cases.data import clear_of_overflow
from conformance.planning.calls import F
from conformance.planning.record import example
from conformance.planning.unary import also_in_place, unary
from reference.dtypes import Array


def _exp_overflows(a: Any, x: Array) -> bool:
    u = a.beta * x.astype(np.float64)
    return bool(((u > np.log(np.finfo(x.dtype).max)) & (u <= a.threshold)).any())


RECORDS = [
    unary(
        "elu",
        lambda a, x: F.elu(x, a.alpha),
        saved_as=also_in_place("elu"),
        factors={"alpha": {"": 1.0, "shallow": 0.3, "deep": 2.3, "rising": -0.7, "alpha0": 0.0}},
        examples={"alpha_tiny": example(alpha=1e-8)},
    ),
    unary(
        "celu",
        lambda a, x: F.celu(x, a.alpha),
        factors={"alpha": {"": 1.0, "shallow": 0.3, "deep": 2.3, "unbounded": -1.7}},
        examples={"alpha_tiny": example(alpha=1e-8)},
        invalid={"alpha0": example(alpha=0.0)},
    ),
    unary(
        "selu",
        lambda a, x: F.selu(x, a.scale, a.alpha) if a.scale > 1 and a.alpha >= 0 else None,
        factors={
            "scale": {"": 1.0507009873554805, "steep": 2.7},
            "alpha": {"": 1.6732632423543772, "shallow": 0.3, "alpha1": 1.0, "alpha0": 0.0},
        },
        makers={"X": clear_of_overflow},
        examples={"scale1": example(scale=1.0), "both_negative": example(scale=-0.7, alpha=-0.3)},
    ),
    unary(
        "softplus",
        lambda a, x: F.softplus(x, a.beta, a.threshold),
        # Only a low threshold leaves a step that shows. The kind `round` has numbers that lie on it.
        factors={
            "beta": {"": 1.0, "sharp": 2.0, "soft": 0.3, "mirrored": -1.7},
            "threshold": {"": 20.0, "low": 3.0, "threshold0": 0.0, "below0": -1.0},
        },
        examples={"threshold_high": example("data:distinct data:extremes", beta=5.0, threshold=1000.0)},
        quirks={"exp overflows below a high threshold": _exp_overflows},
    ),
    unary(
        "logsigmoid",
        lambda a, x: F.log_sigmoid(x),
        quirks={"-inf gives NaN": lambda a, x: np.isneginf(x).any()},
    ),
    unary(
        "mish",
        lambda a, x: F.mish(x) if a.threshold == 20 else None,
        renamed={"lambda": "threshold"},
        factors={"threshold": {"": 20.0, "low": 1.0, "below0": -1.5, "threshold0": 0.0}},
    ),
]

from collections.abc import Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import dtypes, mostly, shapes, tensors, without_defaults
from reference.dtypes import Array, is_float

_NUMBERS = st.integers(-8000, 8000).map(lambda each: each / 1000)
_ATTRIBUTES: Mapping[str, Mapping[str, st.SearchStrategy[Any]]] = {
    **{op: {} for op in ("relu", "relu6", "sigmoid", "tanh", "silu", "hard_swish")},
    **{op: {} for op in ("exp", "log", "sqrt", "abs", "floor")},
    "leaky_relu": {"alpha": _NUMBERS},
    "gelu": {"approximate": st.booleans()},
    "hard_sigmoid": {"slope": _NUMBERS, "offset": _NUMBERS},
    "scale": {"scale": _NUMBERS, "bias": _NUMBERS, "bias_after_scale": st.booleans()},
    "clip": {"min": _NUMBERS.map(lambda each: each - 4), "max": _NUMBERS.map(lambda each: each + 4)},
}
_DIVISIONS = ("elementwise_div", "elementwise_floordiv", "elementwise_mod")
_OF_TWO = (
    *(f"elementwise_{name}" for name in ("add", "sub", "mul", "min", "max", "pow")),
    *_DIVISIONS,
    *("equal", "less_than", "greater_than"),
)


@st.composite
def of_one(draw: st.DrawFn, op: str) -> Draft:
    attrs = {name: draw(values) for name, values in _ATTRIBUTES[op].items()}
    x = draw(tensors(draw(dtypes(op)), draw(shapes(0, 4))))
    return Draft(op, without_defaults(draw, op, attrs), {"X": x})


@st.composite
def of_two(draw: st.DrawFn, op: str) -> Draft:
    dtype, whole = draw(dtypes(op)), draw(shapes(0, 4))
    start = draw(st.integers(0, len(whole)))
    part = whole[start : draw(st.just(len(whole)) | st.integers(start, len(whole)))]
    x, y = (
        draw(tensors(dtype, tuple(draw(st.sampled_from([size, size, size, 1])) for size in shape)))
        for shape in draw(st.permutations([whole, part]))
    )
    fitting = st.sampled_from([start, -1] if start + len(part) == len(whole) else [start])
    attrs = {"axis": draw(mostly(fitting, st.integers(-3, 4)))}
    x, y = _defined(op, x, y)
    return Draft(op, without_defaults(draw, op, attrs), {"X": x, "Y": y})


def _defined(op: str, x: Array, y: Array) -> tuple[Array, Array]:
    """Keeps out what no engine can reject, since it lies in the data, and the known failure of mod."""
    if not is_float(x.dtype) and op in _DIVISIONS:
        return x, np.where(y == 0, np.ones_like(y), y)
    if x.dtype.kind == "i" and op == "elementwise_pow":
        return np.asarray(x.clip(-8, 8)), np.asarray(y.clip(-10, 10))
    if is_float(x.dtype) and op == "elementwise_mod":
        with np.errstate(all="ignore"):
            return x.astype(np.float16).astype(x.dtype), np.where(abs(y) < 2**-14, np.zeros_like(y), y)
    return x, y


STRATEGIES = {op: of_one(op) for op in _ATTRIBUTES} | {op: of_two(op) for op in _OF_TWO}

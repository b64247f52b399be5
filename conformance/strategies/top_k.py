from typing import Any

from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import (
    axes_of,
    dtypes,
    mostly,
    shape_input,
    shapes,
    tensors,
    without_defaults,
)


@st.composite
def top_k(draw: st.DrawFn, op: str) -> Draft:
    shape = draw(shapes(0, 5))
    lanes, attrs = shape or (1,), dict[str, Any]()
    if op == "top_k_v2":
        axis = draw(axes_of(shape))
        attrs = {"axis": axis, "largest": draw(st.booleans()), "sorted": draw(st.booleans())}
    size = lanes[attrs.get("axis", -1) % len(lanes)]
    k = draw(mostly(st.integers(1, max(size, 1)), st.sampled_from([0, -1, size + 1])))
    inputs = {"X": draw(tensors(draw(dtypes(op)), shape))}
    if draw(st.sampled_from([False, False, True])):  # The tensor must override the attribute.
        inputs["K"], k = shape_input(draw(st.sampled_from([[k], k]))), 1
    return Draft(op, without_defaults(draw, op, {"k": k, **attrs}), inputs)


STRATEGIES = {op: top_k(op) for op in ("top_k", "top_k_v2")}

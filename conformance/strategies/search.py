from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import axes_of, dtypes, shapes, tensors, without_defaults


@st.composite
def search(draw: st.DrawFn, op: str, flags: tuple[str, ...]) -> Draft:
    shape = draw(shapes(0, 5))
    attrs = {"axis": draw(axes_of(shape)), **{name: draw(st.booleans()) for name in flags}}
    if op != "argsort":
        attrs["dtype"] = draw(st.sampled_from([3, 2, -1]))
    return Draft(op, without_defaults(draw, op, attrs), {"X": draw(tensors(draw(dtypes(op)), shape))})


STRATEGIES = {
    "arg_max": search("arg_max", ("keepdims", "flatten")),
    "arg_min": search("arg_min", ("keepdims", "flatten")),
    "argsort": search("argsort", ("descending", "stable")),
}

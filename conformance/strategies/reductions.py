from typing import Any

from hypothesis import strategies as st

from conformance.data import Maker, generate, kinds
from conformance.draft import Draft
from conformance.matrix.reductions import MAKERS, terms
from conformance.strategies.common import axes_of, dtypes, mostly, shapes, without_defaults
from reference.dtypes import Array

# Few enough terms that the matrix's data overflows in no order.
_SHAPES = shapes(0, 4, mostly(st.integers(1, 3), st.just(0))) | shapes(1, 2, st.integers(1, 15))


@st.composite
def _tame(draw: st.DrawFn, op: str, make: Maker | None) -> Array:
    dtype, key = draw(dtypes(op)), str(draw(st.integers(0, 2**32)))
    return generate(draw(st.sampled_from(list(kinds(dtype)))), dtype, draw(_SHAPES), key, make)


@st.composite
def reduction(draw: st.DrawFn, op: str) -> Draft:
    x = draw(_tame(op, MAKERS[op]))
    attrs: dict[str, Any] = {
        "dim": draw(st.lists(axes_of(x.shape), max_size=max(x.ndim, 1), unique=True)),
        "keep_dim": draw(st.booleans()),
        "reduce_all": draw(mostly(st.just(False), st.just(True))),
    }
    return Draft(op, without_defaults(draw, op, attrs), {"X": x})


@st.composite
def cumsum(draw: st.DrawFn) -> Draft:
    x = draw(_tame("cumsum", terms))
    flags = {name: draw(st.booleans()) for name in ("flatten", "exclusive", "reverse")}
    axis = draw(axes_of(() if flags["flatten"] else x.shape))
    return Draft("cumsum", without_defaults(draw, "cumsum", {"axis": axis, **flags}), {"X": x})


STRATEGIES = {"cumsum": cumsum(), **{op: reduction(op) for op in MAKERS}}

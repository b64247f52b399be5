from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import SIZES, axes_of, dtypes, shapes, tensors


@st.composite
def squeeze2(draw: st.DrawFn) -> Draft:
    shape = draw(shapes(0, 6, st.just(1) | SIZES))
    axes = draw(st.lists(axes_of(shape), max_size=4))
    spells_default = draw(st.booleans())
    attrs = {"axes": axes} if axes or spells_default else {}
    return Draft("squeeze2", attrs, {"X": draw(tensors(draw(dtypes("squeeze2")), shape))})


STRATEGIES = {"squeeze2": squeeze2()}

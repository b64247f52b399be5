from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import dtypes, mostly, shapes, tensors, without_defaults

_PROBABILITIES = st.floats(0, 1) | st.integers(0, 1000).map(lambda each: each / 1000)


@st.composite
def dropout(draw: st.DrawFn) -> Draft:
    implementations = st.sampled_from(["downgrade_in_infer", "upscale_in_train"])
    attrs = {
        "dropout_prob": draw(mostly(_PROBABILITIES, st.floats(-2, 2))),
        "dropout_implementation": draw(mostly(implementations, st.just("upscale"))),
        "is_test": True,
    }
    x = draw(tensors(draw(dtypes("dropout")), draw(shapes(0, 6))))
    return Draft("dropout", without_defaults(draw, "dropout", attrs), {"X": x})


STRATEGIES = {"dropout": dropout()}

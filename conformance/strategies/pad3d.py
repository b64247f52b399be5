from hypothesis import strategies as st

from conformance.draft import Draft
from conformance.strategies.common import dtypes, mostly, shape_input, shapes, tensors, without_defaults

_MODES = st.sampled_from(["constant", "reflect", "replicate", "circular"])
_SIZES = mostly(st.integers(1, 4), st.sampled_from([0, 7, 17]))
_FILLS = st.just(0.0) | st.floats(-100, 100) | st.floats(width=32)


@st.composite
def pad3d(draw: st.DrawFn) -> Draft:
    mode = draw(mostly(_MODES, st.just("edge")))
    layout = draw(st.sampled_from(["NCDHW", "NDHWC"]))
    shape = draw(mostly(shapes(5, 5, _SIZES), shapes(4, 6, _SIZES)))
    pads = []
    for name in "WWHHDD":
        size = shape[layout.index(name) % len(shape)]
        widest = max(size - 1, 0) if mode == "reflect" else min(2 * size + 1, 7)
        pads.append(draw(mostly(st.integers(-(size // 2), widest), st.integers(-size - 1, size + 1))))
    inputs = {"X": draw(tensors(draw(dtypes("pad3d")), shape))}
    if draw(st.booleans()):  # The tensor must override the attribute.
        inputs["Paddings"], pads = shape_input(pads), [0] * 6
    attrs = {"paddings": pads, "mode": mode, "value": draw(_FILLS), "data_format": layout}
    return Draft("pad3d", without_defaults(draw, "pad3d", attrs), inputs)


STRATEGIES = {"pad3d": pad3d()}

import math
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import strategies as st

from conformance.data import generate
from conformance.draft import Draft
from conformance.matrix.terms.cover import Drawn
from conformance.matrix.terms.layered import FINITE, features, weights
from conformance.strategies.common import mostly, shape_input, shapes, without_defaults
from reference.dtypes import Array

_DTYPES = st.sampled_from(["float32", "float32", "float16", "bfloat16"])
_LAYOUTS = st.sampled_from(["NCHW", "NHWC"])
_ALGORITHMS = st.sampled_from(["EXPLICIT", "EXPLICIT", "SAME", "VALID"])
_FEW = st.integers(1, 3)
_PIXELS = mostly(st.integers(2, 12), st.sampled_from([1, 26, 33]))


def _pair(elements: st.SearchStrategy[Any]) -> st.SearchStrategy[list[Any]]:
    return st.lists(elements, min_size=2, max_size=2)


_PADDINGS = _pair(st.integers(0, 2)) | st.lists(st.integers(0, 2), min_size=4, max_size=4)


def _tensor(
    draw: st.DrawFn, dtype: str, shape: Sequence[int], like: Callable[..., Drawn] = features
) -> Array:
    """The matrix's data, whose sums overflow in no order."""
    kind, key = draw(st.sampled_from(FINITE)), draw(st.integers(0, 2**32))
    return generate(kind, dtype, tuple(shape), str(key), like().make)


def _images(draw: st.DrawFn, channels: int, layout: str) -> Array:
    batch, pixels = draw(_FEW), draw(_pair(_PIXELS))
    shape = [batch, *pixels, channels] if layout == "NHWC" else [batch, channels, *pixels]
    return _tensor(draw, draw(_DTYPES), shape)


def _window_attrs(draw: st.DrawFn) -> dict[str, Any]:
    return {
        "strides": draw(_pair(_FEW)),
        "paddings": draw(_PADDINGS),
        "padding_algorithm": draw(_ALGORITHMS),
        "data_format": draw(_LAYOUTS),
    }


@st.composite
def convolution(draw: st.DrawFn, op: str) -> Draft:
    groups, maps, channels = draw(_FEW), draw(_FEW), 1 if op == "depthwise_conv2d" else draw(_FEW)
    attrs = _window_attrs(draw)
    attrs |= {"groups": groups, "dilations": draw(_pair(st.integers(1, 2)))}
    x, leading = _images(draw, groups * channels, attrs["data_format"]), [groups * maps, channels]
    if op == "conv2d_transpose":
        leading = [groups * channels, maps]
        attrs["output_padding"] = [draw(st.integers(0, stride - 1)) for stride in attrs["strides"]]
    filters = _tensor(draw, x.dtype.name, leading + draw(_pair(st.integers(1, 4))), weights)
    return Draft(op, without_defaults(draw, op, attrs), {"Input": x, "Filter": filters})


@st.composite
def pool2d(draw: st.DrawFn) -> Draft:
    attrs = _window_attrs(draw)
    attrs |= {
        "pooling_type": draw(st.sampled_from(["max", "avg"])),
        "ksize": draw(_pair(st.integers(1, 5))),
        "ceil_mode": draw(st.booleans()),
        "exclusive": draw(st.booleans()),
        "adaptive": draw(st.sampled_from([False, False, True])),
        "global_pooling": draw(mostly(st.just(False), st.just(True))),
    }
    x = _images(draw, draw(_FEW), attrs["data_format"])
    return Draft("pool2d", without_defaults(draw, "pool2d", attrs), {"X": x})


@st.composite
def batch_norm(draw: st.DrawFn) -> Draft:
    x, layout = _tensor(draw, draw(_DTYPES), draw(shapes(2, 5))), draw(_LAYOUTS)
    channels = [x.shape[-1 if layout == "NHWC" else 1]]
    inputs = {
        slot: _tensor(draw, "float32", channels, weights) for slot in ("Scale", "Bias", "Mean", "Variance")
    }
    attrs = {"is_test": True, "data_layout": layout, "epsilon": draw(st.floats(0, 0.001))}
    return Draft("batch_norm", attrs, {"X": x, **inputs, "Variance": abs(inputs["Variance"])})


@st.composite
def layer_norm(draw: st.DrawFn) -> Draft:
    x = _tensor(draw, draw(_DTYPES), draw(shapes(2, 4)))
    begin = draw(mostly(st.integers(1, x.ndim - 1), st.integers(-1, x.ndim)))
    slots = [slot for slot in ("Scale", "Bias") if draw(st.booleans())]
    inputs = {slot: _tensor(draw, "float32", [math.prod(x.shape[begin:])], weights) for slot in slots}
    return Draft("layer_norm", {"begin_norm_axis": begin}, {"X": x, **inputs})


@st.composite
def matmul_v2(draw: st.DrawFn) -> Draft:
    dtype, inner, batch = draw(_DTYPES), draw(_PIXELS), draw(shapes(0, 2, _FEW))
    attrs = {"trans_x": draw(st.booleans()), "trans_y": draw(st.booleans())}

    def shape(inner_first: bool) -> list[int]:
        leading = [draw(st.sampled_from([size, 1])) for size in batch[draw(st.integers(0, 2)) :]]
        outer = draw(st.integers(1, 5))
        return draw(
            mostly(st.just(leading + ([inner, outer] if inner_first else [outer, inner])), st.just([inner]))
        )

    x, y = (
        _tensor(draw, dtype, shape(attrs["trans_x"])),
        _tensor(draw, dtype, shape(not attrs["trans_y"]), weights),
    )
    return Draft("matmul_v2", without_defaults(draw, "matmul_v2", attrs), {"X": x, "Y": y})


@st.composite
def softmax(draw: st.DrawFn) -> Draft:
    x = _tensor(draw, draw(_DTYPES), draw(shapes(0, 5)))
    return Draft("softmax", {"axis": draw(st.integers(-x.ndim - 1, x.ndim))}, {"X": x})


@st.composite
def interpolate(draw: st.DrawFn, method: str) -> Draft:
    layout, sizes = draw(_LAYOUTS), draw(_pair(_PIXELS))
    attrs = {
        "interp_method": method,
        "data_layout": layout,
        "align_corners": draw(st.booleans()),
        "align_mode": draw(st.integers(0, 1)),
    }
    inputs, source = (
        {"X": _images(draw, draw(_FEW), layout)},
        draw(st.sampled_from(["attrs", "scale", "tensor"])),
    )
    if source == "attrs":
        attrs["out_h"], attrs["out_w"] = sizes
    elif source == "scale":
        attrs["scale"] = draw(_pair(st.integers(3, 40).map(lambda tenths: tenths / 10)))
    else:
        inputs["OutSize"] = shape_input(sizes)
    return Draft(f"{method}_interp_v2", attrs, inputs)


STRATEGIES = {
    **{op: convolution(op) for op in ("conv2d", "depthwise_conv2d", "conv2d_transpose")},
    **{f"{method}_interp_v2": interpolate(method) for method in ("nearest", "bilinear")},
    "pool2d": pool2d(),
    "batch_norm": batch_norm(),
    "layer_norm": layer_norm(),
    "matmul_v2": matmul_v2(),
    "softmax": softmax(),
}

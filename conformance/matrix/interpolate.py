import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import Case
from conformance.data import kinds
from conformance.matrix.terms.cover import MODEL, Drawn, Setup, Span, Values, invalid, single
from conformance.matrix.terms.layered import EXPLICIT_BATCH, Layer, features, in_layout, weights
from conformance.matrix.terms.lean import NO_ROWS

ODD: list[Span] = [(1, 2, 3), 3, (3, 5, 9), (4, 7, 14)]
Others = Mapping[str, Values | Drawn]


def _setup(
    method: str, label: str, nchw: Sequence[Span], others: Others | None = None, **attrs: Any
) -> Setup:
    x = features(*in_layout(attrs.get("data_layout", ""), nchw))
    return Setup(
        label, {"X": x, **(others or {})}, {"interp_method": method, "align_corners": False, **attrs}
    )


def _shared(layer: Layer, setup: Callable[..., Setup]) -> Iterator[Case]:
    odd = functools.partial(setup, "odd", ODD)
    setups = [
        odd(out_h=11, out_w=6),
        setup("ones", [(1, 1, 3), 1, (1, 1, 2), 3], out_h=3, out_w=1),
        setup("empty", [NO_ROWS, 2, 2, 3], out_h=4, out_w=4),
        setup(MODEL, [(1, 1, 2), 16, 14, 14], scale=[2.0, 2.0]),
    ]
    yield from layer.main("plain", setups)
    yield from layer.variation("corners", odd(out_h=9, out_w=5, align_corners=True), "dynamic", "implicit")
    # The attributes that these override stay, with other numbers.
    yield from layer.variation("whole_scale", odd(scale=[3.0, 2.0], out_h=4, out_w=4), "dynamic")
    yield from layer.variation("fractional_scale", odd(scale=[1.7, 0.6]), *EXPLICIT_BATCH)
    yield from layer.variation("kept_size", odd(scale=[1.1, 1.1]))
    yield from layer.variation("nhwc", odd(out_h=4, out_w=9, data_layout="NHWC"), "dynamic", "implicit")
    sizes: list[Span] = [(1, 8, 12), (2, 3, 17)]
    yield from layer.variation("size_tensor", odd({"OutSize": Values(sizes)}, out_h=4, out_w=4), "dynamic")
    listed = {f"SizeTensor.{place}": Values([size]) for place, size in enumerate(sizes)}
    yield from layer.variation("listed_tensor", odd(listed, scale=[2.0, 2.0]))
    factor = {"Scale": weights(1, dtype="float32", within=(1.5, 3), signed=False)}
    yield from layer.variation("scale_parameter", odd(factor, scale=[4.0, 4.0], align_corners=True))
    yield single(layer.op, "bicubic", odd(out_h=4, out_w=4, interp_method="bicubic"))
    yield invalid(layer.op, setup("no_size", ODD))
    yield invalid(layer.op, setup("negative_scale", ODD, scale=[2.0, -1.0]))
    yield invalid(layer.op, setup("scaled_away", ODD, scale=[0.1, 2.0]))
    yield invalid(layer.op, setup("method", ODD, out_h=4, out_w=4, interp_method="area"))
    yield invalid(layer.op, setup("zero_in_tensor", ODD, {"OutSize": Values([(0, 2, 3), 4])}), point="min")


def cases() -> Iterator[Case]:
    nearest = Layer("nearest_interp_v2", tuple(kinds("float32")))
    yield from _shared(nearest, functools.partial(_setup, "nearest"))
    # 26 / 22 * 11 is 13, but falls short of it in fp32.
    yield from nearest.variation("border", _setup("nearest", "odd", [2, 1, 26, 3], out_h=22, out_w=4))
    # 17 / 1.7 is 10, but falls short of it with a float32 scale.
    yield from nearest.variation("double_scale", _setup("nearest", "odd", [1, 2, 12, 10], scale=[1.7, 1.3]))
    integers = replace(nearest, data=tuple(kinds("int32")))
    yield from integers.variation("plain", _setup("nearest", "odd", ODD, out_h=7, out_w=4), dtype="int32")

    # A weight of 0 times an infinity is NaN in one formula and not in another, so the data is finite.
    bilinear = Layer("bilinear_interp_v2")
    yield from _shared(bilinear, functools.partial(_setup, "bilinear", align_mode=0))
    yield from bilinear.variation("asymmetric", _setup("bilinear", "odd", ODD, out_h=8, out_w=5), "dynamic")
    fractional = _setup("bilinear", "odd", ODD, scale=[1.5, 1.5])
    yield from bilinear.variation("asymmetric_scale", fractional, dtype="float16")

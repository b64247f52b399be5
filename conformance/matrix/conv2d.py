import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import Case
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid
from conformance.matrix.terms.layered import (
    EXPLICIT_BATCH,
    LONE,
    Layer,
    features,
    in_layout,
    weights,
)
from conformance.matrix.terms.lean import NO_ROWS
from reference.catalogue import catalogue
from reference.dtypes import Tensors
from reference.errors import InvalidInput

ODD: list[Span] = [(1, 2, 3), 6, (6, 7, 12), (7, 10, 13)]
EMPTY: list[Span] = [NO_ROWS, 2, 4, 5]
ONES: list[Span] = [1, 1, 1, 4]


def _setup(label: str, nchw: Sequence[Span], filters: Sequence[int], **attrs: Any) -> Setup:
    inputs = {"Input": features(*in_layout(attrs.get("data_format", ""), nchw)), "Filter": weights(*filters)}
    return Setup(label, inputs, attrs)


def _odd(*filters: int, **attrs: Any) -> Setup:
    return _setup("odd", ODD, filters, **attrs)


def _conv2d() -> Iterator[Case]:
    layer = Layer("conv2d")
    setups = [
        _odd(5, 6, 3, 2, strides=[2, 1], paddings=[1, 2]),
        _setup("ones", ONES, [1, 1, 1, 2]),
        _setup("empty", EMPTY, [3, 2, 2, 2]),
        _setup(MODEL, [(1, 1, 2), 32, 14, 14], [32, 32, 3, 3], paddings=[1, 1]),
    ]
    yield from layer.main("explicit", setups)
    yield from layer.variation(
        "uneven", _odd(4, 6, 3, 3, paddings=[0, 1, 3, 2], strides=[1, 3]), "dynamic", "implicit"
    )
    yield from layer.variation("dilated", _odd(4, 6, 3, 2, dilations=[2, 3], paddings=[2, 1]))
    yield from layer.variation("grouped", _odd(9, 2, 2, 3, groups=3))
    yield from layer.variation(
        "nhwc", _odd(4, 6, 2, 3, data_format="NHWC", paddings=[1, 0]), "dynamic", "implicit"
    )
    overridden = {"paddings": [2, 2], "strides": [2, 3], "dilations": [2, 2]}
    yield from layer.variation(
        "same", _odd(4, 6, 4, 2, padding_algorithm="SAME", **overridden), *EXPLICIT_BATCH
    )
    yield from layer.variation("valid", _odd(4, 6, 2, 3, padding_algorithm="VALID", **overridden))
    free: list[Span] = [(1, 2, 3), (6, 6, 6), 5, 4]
    yield from layer.variation("free_channels", _setup("odd", free, [2, 6, 2, 2]), "dynamic")
    yield from Layer("conv2d", LONE).variation("pointwise", _odd(4, 6, 1, 1))
    for label, setup in {
        "rank3": _setup("", ODD[1:], [4, 6, 2, 2]),
        "channels": _odd(4, 5, 2, 2),
        "groups": _odd(4, 2, 2, 2, groups=3),
        "stride_zero": _odd(4, 6, 2, 2, strides=[1, 0]),
        "dilation_zero": _odd(4, 6, 2, 2, dilations=[0, 1]),
        "three_pads": _odd(4, 6, 2, 2, paddings=[1, 1, 1]),
        "algorithm": _odd(4, 6, 2, 2, padding_algorithm="FULL"),
        "wide_filter": _odd(4, 6, 8, 2),
    }.items():
        yield invalid("conv2d", replace(setup, label=label))
    yield invalid("conv2d", _setup("shrunk", ODD, [4, 6, 7, 2]), shape_mode="dynamic", point="min")


def _depthwise() -> Iterator[Case]:
    layer = Layer("depthwise_conv2d")
    setups = [
        _odd(6, 1, 3, 2, groups=6, strides=[1, 2], paddings=[2, 1]),
        _setup("ones", ONES, [1, 1, 1, 2]),
        _setup("empty", EMPTY, [2, 1, 2, 2], groups=2),
        _setup(MODEL, [(1, 1, 2), 48, 14, 14], [48, 1, 5, 5], groups=48, paddings=[2, 2]),
    ]
    yield from layer.main("explicit", setups)
    yield from layer.variation("multiplier", _odd(12, 1, 3, 3, groups=6, paddings=[1, 0, 0, 2]))
    yield from layer.variation("dilated", _odd(6, 1, 3, 3, groups=6, dilations=[2, 1]), "dynamic")
    same = _odd(6, 1, 3, 3, groups=6, strides=[2, 2], padding_algorithm="SAME", data_format="NHWC")
    yield from layer.variation("same_nhwc", same, *EXPLICIT_BATCH)
    yield invalid(layer.op, _setup("groups", ODD, [6, 1, 2, 2]))
    yield invalid(layer.op, _setup("filters", ODD, [8, 1, 2, 2], groups=6))


def _transpose() -> Iterator[Case]:
    layer = Layer("conv2d_transpose")
    setups = [
        _odd(6, 5, 3, 2, strides=[2, 3], paddings=[1, 0]),
        _setup("ones", ONES, [1, 1, 1, 2]),
        _setup("empty", EMPTY, [2, 3, 2, 2]),
        _setup(MODEL, [(1, 1, 2), 16, 10, 10], [16, 16, 4, 4], strides=[2, 2], paddings=[1, 1]),
    ]
    yield from layer.main("explicit", setups)
    yield from layer.variation("uneven", _odd(6, 2, 3, 3, paddings=[0, 1, 3, 2], strides=[1, 2]))
    yield from layer.variation("dilated", _odd(6, 2, 3, 2, dilations=[2, 3], paddings=[2, 1]))
    yield from layer.variation("dilated_strided", _odd(6, 2, 2, 3, dilations=[3, 2], strides=[2, 1]))
    yield from layer.variation("grouped", _odd(6, 3, 2, 3, groups=3, strides=[2, 2]))
    yield from layer.variation("nhwc", _odd(6, 2, 2, 3, data_format="NHWC", strides=[2, 1]), "dynamic")
    extended = _odd(6, 2, 3, 3, strides=[2, 3], paddings=[1, 1], output_padding=[1, 2])
    yield from layer.variation("output_padding", extended, "dynamic", "implicit")
    sized = _odd(6, 2, 3, 3, strides=[2, 3], paddings=[1, 0], output_size=[14, 31], output_padding=[0, 2])
    yield from layer.variation("output_size", sized)
    same = _odd(6, 2, 4, 3, padding_algorithm="SAME", strides=[2, 2], dilations=[2, 1])
    yield from layer.variation("same", same, *EXPLICIT_BATCH)
    yield from layer.variation("valid", _odd(6, 2, 2, 2, padding_algorithm="VALID", paddings=[1, 1]))
    for label, setup in {
        "channels": _odd(5, 2, 2, 2),
        "padding_of_a_stride": _odd(6, 2, 2, 2, strides=[2, 2], output_padding=[0, 2]),
        "size_below": _odd(6, 2, 2, 2, strides=[2, 2], output_size=[13, 20]),
        "size_above": _odd(6, 2, 2, 2, strides=[2, 2], output_size=[14, 22]),
        "overcrop": _odd(6, 2, 2, 2, paddings=[5, 0]),
    }.items():
        yield invalid(layer.op, replace(setup, label=label))


def cases() -> Iterator[Case]:
    yield from _conv2d()
    yield from _depthwise()
    yield from _transpose()


def _accident(op: str, inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["padding_algorithm"] not in ("EXPLICIT", "SAME", "VALID"):
        return "an unknown padding_algorithm acts as EXPLICIT"
    if attrs["data_format"] not in ("NCHW", "NHWC", "AnyLayout"):
        return "an unknown layout acts as NCHW"
    if min(attrs["paddings"], default=0) < 0:
        return "negative paddings, which Paddle's API and cuDNN refuse, go unchecked"
    try:
        catalogue()[op](inputs, attrs)
    except InvalidInput as fault:
        if "does not fit" in str(fault) or "leave 0 pixels" in str(fault):
            return "an image too small for an output goes unchecked, and gives any size, even a negative one"
    return onednn_only(inputs, attrs)


PADDLE_ACCIDENTS = {
    op: functools.partial(_accident, op) for op in ("conv2d", "depthwise_conv2d", "conv2d_transpose")
}

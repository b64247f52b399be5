from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid
from conformance.matrix.terms.layered import (
    FINITE,
    LONE,
    Layer,
    features,
    in_layout,
)
from conformance.matrix.terms.lean import NO_ROWS
from reference.dtypes import Tensors

ODD: list[Span] = [(1, 2, 3), 3, (6, 7, 12), (7, 10, 13)]
# In Paddle's kernels a NaN wins only if it comes last in its window, so maxima are given none.
MAX = Layer("pool2d", (*FINITE, "posinf"))
AVG = Layer("pool2d", (*FINITE, *LONE[1:]))


def _setup(label: str, nchw: Sequence[Span], kind: str, ksize: list[int], **attrs: Any) -> Setup:
    x = features(*in_layout(attrs.get("data_format", ""), nchw))
    return Setup(label, {"X": x}, {"pooling_type": kind, "ksize": ksize, **attrs})


def _odd(kind: str, *ksize: int, **attrs: Any) -> Setup:
    return _setup("odd", ODD, kind, list(ksize), **attrs)


def cases() -> Iterator[Case]:
    padded = {"strides": [2, 3], "paddings": [1, 2]}
    setups = [
        _odd("max", 3, 4, **padded),
        _setup("ones", [(1, 1, 3), 1, (1, 1, 2), 1], "max", [1, 1]),
        _setup("empty", [NO_ROWS, 2, 4, 5], "max", [2, 2]),
        _setup(MODEL, [(1, 1, 2), 16, 28, 28], "max", [3, 3], strides=[2, 2], paddings=[1, 1]),
    ]
    yield from MAX.main("max", setups)
    yield from MAX.variation("max_ceil", _odd("max", 3, 3, strides=[2, 3], ceil_mode=True), "dynamic")
    same = {"strides": [2, 3], "padding_algorithm": "SAME", "paddings": [1, 1]}
    yield from MAX.variation("max_same", _odd("max", 3, 4, **same), "dynamic")
    yield from MAX.variation(
        "max_global", _odd("max", 2, 2, global_pooling=True, data_format="NHWC", **padded)
    )
    yield from MAX.variation("max_adaptive", _odd("max", 3, 4, adaptive=True))

    yield from AVG.variation("avg", _odd("avg", 3, 4, **padded), "dynamic", "implicit")
    yield from AVG.variation("avg", _odd("avg", 3, 4, **padded), dtype="float16")
    yield from AVG.variation("avg_ceil", _odd("avg", 4, 5, ceil_mode=True, **padded))
    yield from AVG.variation(
        "avg_counted", _odd("avg", 3, 4, exclusive=False, **padded), "static", "implicit"
    )
    uneven = {"strides": [2, 2], "paddings": [1, 2, 2, 0], "exclusive": False, "ceil_mode": True}
    yield from AVG.variation("avg_counted_uneven", _odd("avg", 5, 3, **uneven), "dynamic")
    yield from AVG.variation("avg_same", _odd("avg", 2, 4, data_format="NHWC", **same))
    yield from AVG.variation("avg_valid", _odd("avg", 2, 3, padding_algorithm="VALID", **padded))
    yield from AVG.variation("avg_overhang", _odd("avg", 8, 3, strides=[2, 2]))
    yield from AVG.variation("avg_whole", _odd("avg", 1, 1, adaptive=True), "dynamic")
    yield from AVG.variation("avg_whole", _odd("avg", 1, 1, adaptive=True), dtype="float16")
    yield from AVG.variation("avg_even_bins", _odd("avg", 7, 2, adaptive=True, **padded))
    yield from AVG.variation("avg_adaptive", _odd("avg", 8, 3, adaptive=True), "dynamic", "implicit")
    beyond = _odd("max", 2, 2, strides=[2, 2], paddings=[1, 1], ceil_mode=True)
    yield from MAX.variation("max_outside", beyond, "static", "dynamic", "implicit")
    yield from MAX.variation("max_outside", beyond, dtype="float16")
    outside = _odd("avg", 1, 2, strides=[3, 3], ceil_mode=True)
    yield from AVG.variation("avg_outside", outside, "static", "dynamic", "implicit")

    for label, setup in {
        "rank3": _setup("", ODD[1:], "max", [2, 2]),
        "one_size": _odd("max", 2),
        "three_pads": _odd("max", 2, 2, paddings=[1, 1, 1]),
        "stride_zero": _odd("avg", 2, 2, strides=[0, 1]),
        "type": _odd("min", 2, 2),
        "wide_window": _odd("avg", 10, 2),
    }.items():
        yield invalid("pool2d", replace(setup, label=label))


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["pooling_type"] not in ("max", "avg"):
        return "an unknown pooling_type leaves the output unwritten"
    if attrs["data_format"] not in ("NCHW", "NHWC", "AnyLayout"):
        return "an unknown layout acts as NCHW"
    if min(attrs["ksize"], default=1) < 1 or min(attrs["paddings"], default=0) < 0:
        return "empty windows and negative paddings go unchecked"
    if attrs["pooling_type"] == "max" and not (inputs["X"] > -np.inf).all():
        return "a maximum starts from the lowest float32, and keeps a NaN only if that comes last"
    if attrs["pooling_type"] == "max" and attrs["adaptive"]:
        return "a maximum ignores `adaptive` but for its output's size. Paddle's API uses another op for it"
    return onednn_only(inputs, attrs)


PADDLE_ACCIDENTS = {"pool2d": _accident}

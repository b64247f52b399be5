from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from conformance.cases import Case
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid, single
from conformance.matrix.terms.layered import FINITE, LONE, Layer, features
from conformance.matrix.terms.lean import NO_ROWS
from reference.dtypes import Tensors

ODD: list[Span] = [(1, 2, 4), (2, 3, 5), 5, (1, 7, 37)]


def _setup(label: str, *shape: Span, **attrs: int) -> Setup:
    return Setup(label, {"X": features(*shape)}, attrs)


def cases() -> Iterator[Case]:
    layer = Layer("softmax", (*FINITE, *LONE[1:], "hundreds", "neginf", "offset"))
    setups = [
        _setup("odd", *ODD),
        _setup("ones", (1, 1, 3), 1),
        _setup("empty", NO_ROWS, 3),
        _setup(MODEL, (1, 2, 2), 1000),
    ]
    yield from layer.main("last_axis", setups)
    yield from layer.variation("channels", _setup("odd", *ODD, axis=1), "dynamic", "implicit")
    yield from layer.variation("channels", _setup("odd", *ODD, axis=1), dtype="float16")
    yield from layer.variation("negative_axis", _setup("odd", *ODD, axis=-2), "static", "implicit")
    yield from layer.variation("first_axis", _setup("odd", *ODD[:3], axis=0), "dynamic")
    yield from layer.variation("rank1", _setup("odd", ODD[3]), "dynamic")
    yield from layer.variation("rank5", _setup("odd", *ODD, 2, axis=1))
    yield from layer.variation("rank0", _setup("scalar"))
    yield single(layer.op, "first_axis", _setup("batch_axis", *ODD, axis=0), shape_mode="implicit")
    yield invalid(layer.op, _setup("axis_above", *ODD, axis=4))
    yield invalid(layer.op, _setup("axis_below", *ODD, axis=-5))
    yield invalid(layer.op, _setup("integers", *ODD), "int32")


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if inputs["X"].dtype == np.float16:
        return "there is no fp16 kernel, which is reported as a bad argument"
    if not (inputs["X"] < np.inf).all():
        return "the vectorised kernel's clamp at -64 drops the NaN that comes of NaN or +inf"
    return onednn_only(inputs, attrs)


PADDLE_ACCIDENTS = {"softmax": _accident}

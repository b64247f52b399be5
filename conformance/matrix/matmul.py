from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.cases import Case
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid, single
from conformance.matrix.terms.layered import (
    EXPLICIT_BATCH,
    FINITE,
    LONE,
    Layer,
    features,
    weights,
)
from conformance.matrix.terms.lean import NO_ROWS

BATCH: Span = (1, 2, 4)
ROWS: Span = (1, 5, 9)
INNER: Span = (2, 7, 11)


def _setup(label: str, x: Sequence[Span], y: Sequence[Span], is_weight: bool = False, **attrs: bool) -> Setup:
    return Setup(label, {"X": features(*x), "Y": replace(weights(*y), is_weight=is_weight)}, attrs)


def cases() -> Iterator[Case]:
    layer = Layer("matmul_v2", (*FINITE, *LONE[1:]))
    setups = [
        _setup("odd", [BATCH, ROWS, INNER], [BATCH, INNER, 3]),
        _setup("ones", [(1, 1, 3), 1, 1], [(1, 1, 3), 1, 1]),
        _setup("empty", [NO_ROWS, 3], [3, 4], is_weight=True),
        _setup(MODEL, [(1, 1, 2), 16, 128], [128, 96], is_weight=True),
    ]
    yield from layer.main("plain", setups)
    # In square matrices a wrong transpose changes only the values.
    square: list[Span] = [BATCH, 4, 4]
    yield from layer.variation("trans_x", _setup("odd", square, square, trans_x=True))
    heads: list[Span] = [BATCH, 3, ROWS, 8]
    yield from layer.variation("trans_y", _setup("odd", heads, heads, trans_y=True), "dynamic", "implicit")
    yield from layer.variation(
        "trans_both", _setup("odd", [INNER, ROWS], [3, INNER], trans_x=True, trans_y=True), "dynamic"
    )
    linear = _setup("odd", [BATCH, 7], [5, 7], is_weight=True, trans_y=True)
    yield from layer.variation("linear", linear, "dynamic", "implicit")
    yield from layer.variation("broadcast", _setup("odd", [BATCH, 1, ROWS, 7], [3, 7, 2]), *EXPLICIT_BATCH)
    yield from layer.variation("vector_x", _setup("odd", [INNER], [BATCH, INNER, 3], trans_x=True), "dynamic")
    yield from layer.variation("vector_y", _setup("odd", [BATCH, 3, 7], [7], trans_y=True))
    yield from layer.variation("dot", _setup("scalar", [INNER], [INNER]))
    yield single(layer.op, "no_terms", _setup("hollow", [2, 0], [0, 3]))
    yield single(layer.op, "plain", _setup("odd", [3, 4], [4, 2]), "int32")
    yield single(layer.op, "plain", _setup("batch_axis", [3, 3], [3, 2]), shape_mode="implicit")
    yield invalid(layer.op, _setup("inner", [2, 3], [4, 2]))
    yield invalid(layer.op, _setup("inner_of_one", [2, 1], [4, 2]))
    yield invalid(layer.op, _setup("transposed", [2, 3], [3, 4], trans_y=True))
    yield invalid(layer.op, _setup("batches", [2, 2, 3], [3, 3, 2]))
    yield invalid(layer.op, _setup("rank0", [], [3]))
    yield invalid(layer.op, _setup("shrunk", [2, INNER], [7, 2]), shape_mode="dynamic", point="min")


PADDLE_ACCIDENTS = {"matmul_v2": onednn_only}

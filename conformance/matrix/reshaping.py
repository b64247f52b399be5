from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from conformance.cases import Case
from conformance.matrix.terms.cover import MODEL, Setup, Span, Values, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine, in_each_float
from reference.dtypes import Tensors

BATCH: Span = (1, 2, 4)
ODD: list[Span] = [BATCH, (2, 3, 5), 6, (3, 5, 7)]


def on(label: str, shape: Sequence[Span], /, **attrs: Any) -> Setup:
    return Setup(label, {"X": shape}, attrs)


def in_each_dtype(op: str, setups: Sequence[Setup], has_bool: bool = True) -> Iterator[Case]:
    """Moving data does not depend on the dtype, so the other dtypes get one of the odd setups each."""
    yield from in_each_float(op, "plain", setups)
    odd = [each for each in setups if each.label == "odd"]
    yield from engine(op, "plain", odd[0], "int32")
    yield from engine(op, "plain", odd[1], "int64", "dynamic")
    if has_bool:
        yield from engine(op, "plain", odd[-1], "bool")


def _reshape2(op: str = "reshape2") -> Iterator[Case]:
    setups = [
        on("odd", ODD, shape=[0, -1, 0, 1]),
        on("odd", [BATCH, 4, 6], shape=[-1, 2, 0, 2]),
        on("odd", ODD, shape=[0, 0, 2, 3, -1]),
        on("ones", [1, 1, 13], shape=[13, 1]),
        on("ones", [1, 1, 1], shape=[]),
        on("ones", [], shape=[1, -1]),
        on("empty", [2, NO_ROWS, 3], shape=[0, 0, 3]),
        on("empty", [NO_ROWS, 2, 3], shape=[-1, 6]),
        on(MODEL, [1, 64, 256], shape=[0, 0, 8, 32]),
    ]
    yield from in_each_dtype(op, setups)
    placeholders = Values([(0, 0, 4), -1, (1, 2, 6)])
    shape = Setup("odd", {"X": [(3, 4, 6), 24], "Shape": placeholders}, {"shape": [-1]})
    yield from engine(op, "shape_tensor", shape, shape_mode="dynamic")
    sizes = {"ShapeTensor.0": Values([(1, 2, 6)]), "ShapeTensor.1": Values([-1], ())}
    yield from engine(op, "list_tensor", Setup("odd", {"X": [3, 4], "Shape": Values([2, 6]), **sizes}))
    yield single(op, "batch_axis", on("odd", ODD, shape=[-1, 6]), shape_mode="implicit")
    yield invalid(op, on("volume", ODD, shape=[2, 3, 31]))
    yield invalid(op, on("two_inferred", ODD, shape=[-1, 180, -1]))
    yield invalid(op, on("negative", ODD, shape=[-2, 90]))
    yield invalid(op, on("zero_beyond_rank", [2, 3], shape=[2, 3, 0]))
    yield invalid(op, on("inferred_beside_zero", [2, 0], shape=[0, -1]))
    yield invalid(op, on("indivisible", [(2, 4, 6), 3], shape=[2, -1]), shape_mode="dynamic", point="mid")


def _transpose2(op: str = "transpose2") -> Iterator[Case]:
    setups = [
        on("odd", ODD, axis=[0, 2, 3, 1]),
        on("odd", [BATCH, 3, 3, 3], axis=[0, -1, 1, -2]),
        on("odd", [BATCH, 2, 3, (1, 2, 3), 3, 2], axis=[0, 4, 1, 5, 3, 2]),
        on("ones", [1, 5, 1, 3], axis=[3, 2, 0, 1]),
        on("ones", [1, 13], axis=[0, 1]),
        on("ones", [], axis=[]),
        on("empty", [NO_ROWS, 2, 3], axis=[1, 2, 0]),
        on(MODEL, [1, 64, 8, 32], axis=[0, 2, 1, 3]),
    ]
    yield from in_each_dtype(op, setups)
    yield from engine(op, "batch_axis", on("odd", ODD, axis=[2, 0, 3, 1]), shape_mode="dynamic")
    yield single(op, "batch_axis", on("odd", ODD, axis=[1, 0, 2, 3]), shape_mode="implicit")
    yield invalid(op, on("repeated", ODD, axis=[0, 1, 3, -1]))
    yield invalid(op, on("too_few", ODD, axis=[0, 2, 1]))
    yield invalid(op, on("axis_above", ODD, axis=[0, 1, 2, 7]))


def _unsqueeze2(op: str = "unsqueeze2") -> Iterator[Case]:
    setups = [
        on("odd", ODD[:3], axes=[3, 1]),
        on("odd", ODD[:3], axes=[-1, -3]),
        on("odd", ODD[:3], axes=[1, 1, 5]),
        on("ones", [1, 13], axes=[0, -2]),
        on("ones", [], axes=[0, -1]),
        on("ones", [13, 1]),
        on("empty", [2, NO_ROWS], axes=[0, 3]),
        on(MODEL, [8, 2048], axes=[2, 3]),
    ]
    yield from in_each_dtype(op, setups)
    axes = Setup("odd", {"X": ODD[:3], "AxesTensor": Values([(-4, 1, 3), (-2, 0, 4)])}, {"axes": [1, 1]})
    yield from engine(op, "axes_tensor", axes, shape_mode="dynamic")
    listed = {"AxesTensorList.0": Values([(0, 1, 2)]), "AxesTensorList.1": Values([-1])}
    yield from engine(op, "list_tensor", Setup("odd", {"X": [2, 7], **listed}, {"axes": [0, 0]}))
    yield single(op, "batch_axis", on("odd", ODD, axes=[0]), shape_mode="implicit")
    yield invalid(op, on("axis_above", [2, 3], axes=[3, 0]))
    yield invalid(op, on("axis_below", [2, 3], axes=[-4]))
    yield invalid(op, on("rank9", ODD, axes=[1] * 5))


def _flatten(op: str = "flatten_contiguous_range") -> Iterator[Case]:
    def merging(label: str, shape: Sequence[Span], start: int, stop: int) -> Setup:
        return on(label, shape, start_axis=start, stop_axis=stop)

    setups = [
        merging("odd", ODD, 1, 2),
        merging("odd", ODD, -3, -1),
        merging("odd", ODD, 0, 0),
        merging("ones", [1, 5, 1, 3], 0, -1),
        merging("ones", [], 0, -1),
        merging("ones", [1, 13], 1, 1),
        merging("empty", [NO_ROWS, 2, 3], 1, 2),
        merging("empty", [2, NO_ROWS, 3], 1, 2),
        merging(MODEL, [1, 256, 7, 7], 1, 3),
    ]
    yield from in_each_dtype(op, setups)
    yield from engine(op, "batch_axis", merging("odd", ODD, 0, 1), shape_mode="dynamic")
    yield single(op, "batch_axis", merging("odd", ODD, 0, 1), shape_mode="implicit")
    yield invalid(op, merging("reversed", ODD, -1, 2))
    yield invalid(op, merging("axis_below", ODD, -5, 1))


def cases() -> Iterator[Case]:
    for each in (_reshape2, _transpose2, _unsqueeze2, _flatten):
        yield from each()


def _flatten_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    rank = inputs["X"].ndim
    if rank and not all(-rank <= attrs[name] < rank for name in ("start_axis", "stop_axis")):
        return "the axes are not checked against the rank"
    return None


PADDLE_ACCIDENTS = {"flatten_contiguous_range": _flatten_accident}

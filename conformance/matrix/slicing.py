import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import Case
from conformance.matrix.reshaping import BATCH, ODD, in_each_dtype
from conformance.matrix.terms.cover import MODEL, Setup, Span, Values, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine
from reference.catalogue import catalogue
from reference.dtypes import Tensors
from reference.errors import InvalidInput

END = 2**31 - 1
WIDE: list[Span] = [BATCH, (3, 5, 9), (4, 7, 10)]


def _taking(label: str, shape: Sequence[Span], ranges: Mapping[int, Sequence[int]], **attrs: Any) -> Setup:
    """`ranges` has (start, end) or (start, end, stride) by axis."""
    columns = zip(("starts", "ends", "strides"), map(list, zip(*ranges.values(), strict=True)), strict=False)
    defaults = {"axes": list(ranges), "infer_flags": [1] * len(ranges), **dict(columns)}
    return Setup(label, {"Input": shape}, defaults | attrs)


def _fed(setup: Setup, tensors: Mapping[str, Values]) -> Setup:
    flags = [-1] * len(setup.attrs["axes"])
    return replace(setup, inputs={**setup.inputs, **tensors}, attrs={**setup.attrs, "infer_flags": flags})


def _slice(op: str = "slice") -> Iterator[Case]:
    setups = [
        _taking("odd", WIDE, {2: (-3, END), 1: (1, -1)}),
        _taking("odd", WIDE, {1: (-6, 6), 2: (2, 5)}),
        _taking("odd", ODD, {1: (-1, END), 3: (0, 1), 2: (1, 5)}, decrease_axis=[1]),
        _taking("ones", [1, 13, 1], {0: (0, 1), 1: (2, 3)}, decrease_axis=[0]),
        _taking("ones", [1, 13], {0: (0, 1), 1: (-2, -1)}, decrease_axis=[0, 1]),
        _taking("ones", [13], {0: (-END, 12)}),
        _taking("empty", [2, (1, 3, 7)], {1: (4, -1)}),
        _taking("empty", [NO_ROWS, 5], {0: (0, 2), 1: (1, 3)}),
        _taking(MODEL, [1, 96, 256], {1: (1, END), 2: (64, 192)}),
    ]
    yield from in_each_dtype(op, setups)
    whole = _taking("odd", WIDE, {0: (0, END), 2: (0, END)})
    bounds = {
        "StartsTensor": Values([(-3, 0, 1), (-9, -2, 3)]),
        "EndsTensor": Values([(1, 2, 9), (-2, 7, 8)]),
    }
    yield from engine(op, "bounds_tensor", _fed(whole, bounds), shape_mode="dynamic")
    index = {"StartsTensorList.0": Values([(-3, -1, 2)]), "EndsTensorList.0": Values([(-2, 0, 3)])}
    yield from engine(
        op, "index_tensor", _fed(_taking("odd", [3, 5, 4], {1: (-1, -1)}, decrease_axis=[1]), index)
    )
    yield from engine(op, "negative_axis", _taking("odd", WIDE, {-1: (1, 3)}))
    yield single(op, "batch_axis", _taking("odd", WIDE, {0: (0, 1)}), shape_mode="implicit")
    yield invalid(op, _taking("axis_above", WIDE, {3: (0, 1)}))
    yield invalid(op, _taking("rank7", [2] * 7, {1: (0, 1)}))
    yield invalid(op, _taking("unpaired", WIDE, {1: (0, 1)}, ends=[1, 2]))
    yield invalid(op, _taking("decreased_pair", WIDE, {1: (0, 2)}, decrease_axis=[1]))
    yield invalid(op, _taking("decreased_nothing", WIDE, {1: (-1, 0)}, decrease_axis=[1]))


def _strided_slice(op: str = "strided_slice") -> Iterator[Case]:
    setups = [
        _taking("odd", WIDE, {2: (-1, -END, -2), 1: (1, END, 3)}),
        _taking("odd", WIDE, {1: (6, 0, -1), 2: (-8, -1, 2)}),
        _taking("odd", ODD, {1: (1, 2, 5), 3: (END, -6, -3), 2: (0, 6, 4)}, decrease_axis=[1]),
        _taking("ones", [13], {0: (3, 4, 1)}, decrease_axis=[0]),
        _taking("ones", [1, 13], {0: (0, -2, -1), 1: (2, 13, END)}),
        _taking("ones", [13, 1], {0: (12, -14, -1)}),
        _taking("empty", [2, (1, 3, 7)], {1: (-2, 2, -2)}),
        _taking("empty", [NO_ROWS, 5], {0: (-1, -END, -1), 1: (0, 5, 2)}),
        _taking(MODEL, [1, 3, 96, 96], {2: (0, END, 2), 3: (1, END, 2)}),
    ]
    yield from in_each_dtype(op, setups)
    whole = _taking("odd", WIDE, {1: (0, END, 1), 2: (0, END, 1)})
    bounds = {
        "StartsTensor": Values([(-1, 0, 1), -1]),
        "EndsTensor": Values([(-9, 5, 9), (-9, 0, 2)]),
        "StridesTensor": Values([(-2, 1, 3), (-3, -2, -1)]),
    }
    yield from engine(op, "bounds_tensor", _fed(whole, bounds), shape_mode="dynamic")
    steps = {"StridesTensorList.0": Values([(1, 2, 4)]), "StridesTensorList.1": Values([3])}
    yield from engine(op, "list_tensor", _fed(whole, steps))
    yield single(op, "batch_axis", _taking("odd", WIDE, {0: (0, END, 2)}), shape_mode="implicit")
    yield invalid(op, _taking("axis_above", WIDE, {3: (0, 1, 1)}))
    yield invalid(op, _taking("axis_negative", WIDE, {-1: (0, 1, 1)}))
    yield invalid(op, _taking("stride_zero", WIDE, {1: (0, 3, 0)}))
    yield invalid(op, _taking("unpaired", WIDE, {1: (0, 1, 1)}, strides=[1, 2]))
    yield invalid(op, _taking("decreased_pair", WIDE, {1: (0, 3, 2)}, decrease_axis=[1]))


def cases() -> Iterator[Case]:
    yield from _slice()
    yield from _strided_slice()


def _slice_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if min([*attrs["axes"], *attrs["decrease_axis"]], default=0) < 0:
        return "a negative axis indexes out of bounds; only the Python API resolves it"
    return None


def _strided_slice_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["axes"] and not attrs["infer_flags"]:
        return "it crashes without infer_flags"
    if not attrs["decrease_axis"]:
        return None
    if -1 in attrs["infer_flags"]:
        return "an index that comes from a tensor is not checked, and -1 gives the first element"
    with contextlib.suppress(InvalidInput):
        if not catalogue()["strided_slice"](inputs, attrs)["Out"].size:
            return "with decrease_axis, an empty result gets a shape that is not empty"
    return None


PADDLE_ACCIDENTS = {"slice": _slice_accident, "strided_slice": _strided_slice_accident}

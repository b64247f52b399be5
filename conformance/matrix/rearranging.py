import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from conformance.cases import Case
from conformance.matrix.reshaping import BATCH, ODD, in_each_dtype, on
from conformance.matrix.terms.cover import MODEL, Setup, Values, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine
from reference.dtypes import Tensors
from reference.errors import InvalidInput
from reference.overrides import integers
from reference.slots import grouped


def _tile(op: str = "tile") -> Iterator[Case]:
    setups = [
        on("odd", ODD[:3], repeat_times=[3, 2]),
        on("odd", ODD[:3], repeat_times=[1, 2, 1]),
        on("odd", ODD, repeat_times=[3]),
        on("ones", [1, 13], repeat_times=[2, 3, 2]),
        on("ones", [], repeat_times=[3]),
        on("ones", [13, 1]),
        on("empty", [NO_ROWS, 3], repeat_times=[2, 2]),
        on("empty", [(1, 2, 3), 3], repeat_times=[2, 0]),
        on(MODEL, [1, 16, 256], repeat_times=[4, 1, 1]),
    ]
    yield from in_each_dtype(op, setups)
    counts = Setup(
        "odd", {"X": ODD[:2], "RepeatTimes": Values([2, (1, 1, 3), (1, 2, 4)])}, {"repeat_times": [1] * 3}
    )
    yield from engine(op, "repeats_tensor", counts, shape_mode="dynamic")
    listed = {"repeat_times_tensor.0": Values([(1, 2, 4)]), "repeat_times_tensor.1": Values([2])}
    yield from engine(op, "list_tensor", Setup("odd", {"X": [3, 5], **listed}, {"repeat_times": [-1, 2]}))
    yield single(op, "batch_axis", on("odd", ODD[:2], repeat_times=[2, 1]), shape_mode="implicit")
    yield invalid(op, on("negative", ODD, repeat_times=[-1]))
    yield invalid(op, on("rank8", ODD, repeat_times=[1] * 8))


def _expand_v2(op: str = "expand_v2") -> Iterator[Case]:
    setups = [
        on("odd", [BATCH, 1, (3, 5, 7)], shape=[-1, 3, -1]),
        on("odd", [BATCH, 3, 1, 1], shape=[-1, 3, 2, 5]),
        on("odd", [BATCH, (1, 3, 3), 5], shape=[-1, 3, 5]),
        on("ones", [13, 1], shape=[2, -1, 3]),
        on("ones", [], shape=[2, 3]),
        on("ones", [1, 13], shape=[1, 13]),
        on("empty", [NO_ROWS, 1], shape=[-1, 3]),
        on("empty", [(1, 2, 3), 1], shape=[-1, 0]),
        on(MODEL, [1, 1, 1, 64], shape=[1, 4, 64, 64]),
    ]
    yield from in_each_dtype(op, setups)
    sizes = Setup(
        "odd", {"X": [(2, 3, 5), 1], "Shape": Values([(1, 2, 3), -1, (-1, 3, 5)])}, {"shape": [1, -1, 1]}
    )
    yield from engine(op, "shape_tensor", sizes, shape_mode="dynamic")
    listed = {"expand_shapes_tensor.0": Values([(1, 2, 4)]), "expand_shapes_tensor.1": Values([13])}
    yield from engine(op, "list_tensor", Setup("odd", {"X": [1, 13], **listed}, {"shape": [-1, 13]}))
    yield single(op, "batch_axis", on("odd", [1, 3], shape=[2, 3]), shape_mode="implicit")
    yield invalid(op, on("multiple", [2, 3], shape=[2, 6]))
    yield invalid(op, on("too_few", [1, 3], shape=[3]))
    yield invalid(op, on("new_axis_kept", [2, 3], shape=[-1, 2, 3]))
    yield invalid(op, on("between", [(1, 1, 4), 3], shape=[4, 3]), shape_mode="dynamic", point="mid")


def _flip(op: str = "flip") -> Iterator[Case]:
    setups = [
        on("odd", ODD, axis=[3, 1]),
        on("odd", ODD, axis=[-2]),
        on("odd", ODD[:3], axis=[1, -1, -2]),
        on("ones", [1, 13, 1], axis=[0, 1, 2]),
        on("ones", [], axis=[]),
        on("ones", [13], axis=[0]),
        on("empty", [NO_ROWS, 3], axis=[0, 1]),
        on(MODEL, [1, 3, 96, 96], axis=[1]),
    ]
    yield from in_each_dtype(op, setups)
    yield single(op, "batch_axis", on("odd", ODD, axis=[0]), shape_mode="implicit")
    yield invalid(op, on("axis_above", ODD, axis=[4]))
    yield invalid(op, on("repeated", ODD, axis=[1, 1]))
    yield invalid(op, on("axis_of_scalar", [], axis=[0]))


def _roll(op: str = "roll") -> Iterator[Case]:
    setups = [
        on("odd", ODD, shifts=[2, -1], axis=[3, 1]),
        on("odd", ODD, shifts=[-23], axis=[-1]),
        on("odd", ODD[:3], shifts=[1, 13, 1], axis=[2, 1, -1]),
        on("ones", [1, 13, 1], shifts=[5, 2**40 + 1], axis=[0, 1]),
        on("ones", [], shifts=[1]),
        on("ones", [13], shifts=[13], axis=[0]),
        on("empty", [NO_ROWS, 3], shifts=[1, 1], axis=[0, 1]),
        on(MODEL, [1, 14, 14, 96], shifts=[-3, -3], axis=[1, 2]),
    ]
    yield from in_each_dtype(op, setups)
    yield from engine(op, "flat", on("odd", ODD, shifts=[11]), shape_mode="dynamic")
    shifts = Setup("odd", {"X": ODD, "ShiftsTensor": Values([(-9, 1, 6), (-1, 2, 9)])}, {"axis": [0, 3]})
    yield from engine(op, "shifts_tensor", shifts, shape_mode="dynamic")
    yield single(op, "batch_axis", on("odd", ODD, shifts=[1]), shape_mode="implicit")
    yield invalid(op, on("axis_above", ODD, shifts=[1], axis=[4]))
    yield invalid(op, on("unpaired", ODD, shifts=[1], axis=[1, 2]))
    yield invalid(op, on("two_flat_shifts", ODD, shifts=[1, 2]))


def _pad(op: str = "pad") -> Iterator[Case]:
    setups = [
        on("odd", ODD[:3], paddings=[0, 0, 1, 2, 3, 0], pad_value=-2.75),
        on("odd", ODD, paddings=[0, 0, 0, 1, 0, 0, 2, 1]),
        on("odd", ODD[:2], paddings=[0, 0, 2, 3], pad_value=math.nan),
        on("ones", [1, 13, 1], paddings=[1, 0, 0, 0, 2, 3], pad_value=-math.inf),
        on("ones", [13], paddings=[0, 0]),
        on("ones", [1, 1], paddings=[0, 2, 1, 0], pad_value=-0.0),
        on("empty", [NO_ROWS, 3], paddings=[1, 1, 0, 1], pad_value=0.1),
        on("empty", [NO_ROWS, 3], paddings=[0, 0, 2, 1]),
        on(MODEL, [1, 16, 28, 28], paddings=[0, 0, 0, 0, 0, 1, 0, 1]),
    ]
    yield from in_each_dtype(op, setups, has_bool=False)
    large = on("odd", ODD[:2], paddings=[0, 0, 1, 2], pad_value=2.0**24 + 3)
    yield from engine(op, "fill_large", large, "int32", "dynamic")
    yield single(op, "batch_axis", on("odd", ODD[:2], paddings=[1, 0, 0, 0]), shape_mode="implicit")
    yield invalid(op, on("negative", [2, 3], paddings=[0, 0, -1, 1]))
    yield invalid(op, on("too_few", [2, 3], paddings=[1, 1]))
    yield invalid(op, on("rank7", [1] * 7, paddings=[0] * 14))
    yield invalid(op, on("booleans", [2, 3], paddings=[0, 0, 1, 1]), "bool")


def cases() -> Iterator[Case]:
    for each in (_tile, _expand_v2, _flip, _roll, _pad):
        yield from each()


def _pad_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    return None if inputs["X"].ndim else "a 0-D input crashes"


def _flip_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    axes = attrs["axis"]
    if len(set(axes)) < len(axes) and all(a != b for a, b in itertools.pairwise(axes)):
        return "a repeated axis is noticed only beside its twin"
    return None


def _tile_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    given = grouped(inputs)
    with contextlib.suppress(InvalidInput):
        repeats = integers(given.get("RepeatTimes"), given.get("repeat_times_tensor"), attrs["repeat_times"])
        if min(repeats, default=0) < 0 and not inputs["X"].size:
            return "a negative count passes where the input is empty"
    return None


PADDLE_ACCIDENTS = {"tile": _tile_accident, "flip": _flip_accident, "pad": _pad_accident}

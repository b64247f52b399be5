from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import Case
from conformance.matrix.reshaping import BATCH, ODD, in_each_dtype, on
from conformance.matrix.terms.cover import MODEL, Drawn, Setup, Span, Values, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine
from reference.dtypes import Tensors
from reference.slots import flat


def _parts(label: str, *shapes: Sequence[Span] | Drawn, **attrs: Any) -> Setup:
    return Setup(label, flat({"X": list(shapes)}), attrs)


def _with_axis_tensor(setup: Setup, axis: Span) -> Setup:
    return replace(setup, inputs={**setup.inputs, "AxisTensor": Values([axis])})


def _concat(op: str = "concat") -> Iterator[Case]:
    setups = [
        _parts("odd", [BATCH, (1, 3, 5), 5], [BATCH, 2, 5], [BATCH, (1, 1, 4), 5], axis=1),
        _parts("odd", ODD, [*ODD[:3], 2], axis=-1),
        _parts("odd", ODD, ODD, axis=-2),
        _parts("ones", *[[1, 1]] * 12),
        _parts("ones", [1, 13], axis=1),
        _parts("ones", [1], [13]),
        _parts("empty", [2, NO_ROWS, 3], [2, 2, 3], [2, NO_ROWS, 3], axis=1),
        _parts("empty", [NO_ROWS, 3], [NO_ROWS, 4], axis=1),
        _parts(MODEL, [1, 64, 13, 13], [1, 64, 13, 13], axis=1),
    ]
    yield from in_each_dtype(op, setups)
    twins = _parts("odd", ODD, ODD)
    yield from engine(op, "batch_axis", _parts("odd", ODD, [(1, 3, 3), *ODD[1:]]), shape_mode="dynamic")
    yield from engine(op, "axis_tensor", _with_axis_tensor(twins, 2))
    yield single(op, "varying_axis", _with_axis_tensor(twins, (1, 2, 3)))
    yield single(op, "batch_axis", twins, shape_mode="implicit")
    yield invalid(op, _parts("axis_above", ODD, ODD, axis=4))
    yield invalid(op, _parts("scalars", [], []))
    yield invalid(op, _parts("ranks", [2, 3], [3]))
    yield invalid(op, _parts("dtypes", [2, 3], Drawn([2, 3], "int32")))
    yield invalid(op, _parts("drifting", [2, (2, 3, 7)], [2, (2, 3, 4)]), shape_mode="dynamic", point="mid")


def _stack(op: str = "stack") -> Iterator[Case]:
    setups = [
        _parts("odd", *[ODD[:3]] * 3, axis=1),
        _parts("odd", *[ODD[:2]] * 2, axis=-1),
        _parts("odd", *[[BATCH, 2]] * 2, axis=-2),
        _parts("ones", *[[]] * 12, axis=-1),
        _parts("ones", *[[1, 13]] * 2),
        _parts("ones", [13, 1], axis=2),
        _parts("empty", *[[NO_ROWS, 3]] * 2, axis=1),
        _parts(MODEL, *[[64, 64]] * 4, axis=1),
    ]
    yield from in_each_dtype(op, setups)
    yield from engine(op, "batch_axis", _parts("odd", ODD, ODD, axis=-5), shape_mode="dynamic")
    yield single(op, "batch_axis", _parts("odd", ODD, ODD), shape_mode="implicit")
    yield invalid(op, _parts("axis_above", ODD, ODD, axis=5))
    yield invalid(op, _parts("transposed", [2, 3], [3, 2]))
    yield invalid(op, _parts("dtypes", [2, 3], Drawn([2, 3], "int32")))


def _split(op: str = "split") -> Iterator[Case]:
    setups = [
        on("odd", [BATCH, (6, 8, 11), 3], sections=[2, -1, 3], axis=1),
        on("odd", [BATCH, (2, 3, 5), (3, 6, 12)], num=3, axis=2),
        on("odd", ODD, sections=[1, 3, 2], num=3, axis=2),
        on("ones", [12, 1], num=12),
        on("ones", [1, 13], num=1, axis=1),
        on("ones", [1, 13], sections=[12, 1], axis=1),
        on("empty", [(1, 2, 3), 5], sections=[0, 5, 0], axis=1),
        on("empty", [NO_ROWS, 4], num=2, axis=1),
        on(MODEL, [1, 116, 14, 14], num=2, axis=1),
    ]
    yield from in_each_dtype(op, setups)
    yield from engine(op, "negative_axis", on("odd", ODD, sections=[-1, 2], axis=-1), shape_mode="dynamic")
    sections = flat({"SectionsTensorList": [Values([(1, 2, 5)]), Values([-1])]})
    runtime = Setup("odd", {"X": ODD, "AxisTensor": Values([2]), **sections}, {"sections": [-1, -1]})
    yield from engine(op, "sections_tensor", runtime, shape_mode="dynamic")
    yield single(op, "batch_axis", on("odd", [2, 3], num=2), shape_mode="implicit")
    yield invalid(op, on("axis_above", ODD, num=2, axis=4))
    yield invalid(op, on("no_parts", ODD))
    yield invalid(op, on("sections_short", ODD, sections=[2, 3], axis=2))
    yield invalid(op, on("nothing_left", ODD, sections=[6, -1], axis=2))
    yield invalid(op, on("two_open", ODD, sections=[-1, 4, -1], axis=2))
    yield invalid(op, on("indivisible", [(2, 4, 6), 3], num=2), shape_mode="dynamic", point="mid")


def cases() -> Iterator[Case]:
    for each in (_concat, _stack, _split):
        yield from each()


def _split_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    axis = inputs["AxisTensor"].min(initial=0) if "AxisTensor" in inputs else attrs["axis"]
    if -inputs["X"].ndim <= axis < 0:
        return "a negative axis is misread; only the Python API resolves it"
    return None


PADDLE_ACCIDENTS = {"split": _split_accident}

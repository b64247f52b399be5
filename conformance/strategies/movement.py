from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import strategies as st

from conformance.cases import Shape
from conformance.draft import Draft
from conformance.strategies.common import SIZES, dtypes, mostly, shape_input, shapes, tensors
from reference.catalogue import catalogue
from reference.dtypes import CODE_OF, DTYPE_CODES, Tensors
from reference.slots import flat

_SMALL = mostly(st.integers(1, 4), st.sampled_from([0, 7]))
_POSITIONS = mostly(st.integers(-8, 8), st.sampled_from([2**31 - 1, -(2**31) + 1]))
_TENSOR_FORMS = {
    "reshape2": ("shape", "Shape", "ShapeTensor"),
    "slice": ("starts", "StartsTensor", "StartsTensorList"),
    "strided_slice": ("strides", "StridesTensor", "StridesTensorList"),
    "tile": ("repeat_times", "RepeatTimes", "repeat_times_tensor"),
    "expand_v2": ("shape", "Shape", "expand_shapes_tensor"),
}


def _axis(rank: int) -> st.SearchStrategy[int]:
    return mostly(st.integers(-max(rank, 1), max(rank, 1) - 1), st.sampled_from([rank + 1, -rank - 2]))


def _each(draw: st.DrawFn, values: st.SearchStrategy[int], count: int) -> list[int]:
    return [draw(values) for _ in range(count)]


def _reshape2(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    sizes = [draw(st.sampled_from([size, size, 0])) for size in shape]
    start = draw(st.integers(0, len(shape)))
    middle = draw(mostly(st.sampled_from([[-1], [1, -1], [-1, 1]]), st.just([2, -1])))
    return {"shape": sizes[:start] + middle + list(shape[draw(st.integers(start, len(shape))) :])}


def _transpose2(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    order = [
        axis - draw(st.sampled_from([0, len(shape)])) for axis in draw(st.permutations(range(len(shape))))
    ]
    return {"axis": order + draw(mostly(st.just([]), st.just([0])))}


def _flatten(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    start, stop = sorted(_each(draw, _axis(len(shape)), 2), key=lambda axis: axis % max(len(shape), 1))
    return {"start_axis": start, "stop_axis": stop}


def _split(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    axis = draw(_axis(len(shape)))
    length = shape[axis % len(shape)]
    if draw(st.booleans()):
        divisors = [each for each in range(1, 8) if not length % each]
        return {"axis": axis, "num": draw(mostly(st.sampled_from(divisors), st.integers(0, 4)))}
    cut = draw(st.integers(0, length))
    return {"axis": axis, "sections": draw(st.permutations([cut, draw(st.sampled_from([-1, length - cut]))]))}


def _slice(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    axes = draw(
        st.lists(mostly(st.integers(0, len(shape) - 1), st.just(len(shape))), min_size=1, unique=True)
    )
    starts, ends = _each(draw, _POSITIONS, len(axes)), _each(draw, _POSITIONS, len(axes))
    attrs = {"axes": axes, "starts": starts, "ends": ends, "infer_flags": [1] * len(axes)}
    if axes[0] < len(shape) and draw(st.booleans()):
        starts[0] = draw(st.integers(0, max(shape[axes[0]] - 1, 0)))
        ends[0], attrs["decrease_axis"] = starts[0] + 1, axes[:1]
    return attrs


def _strided_slice(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    attrs = _slice(draw, shape)
    strides = _each(draw, mostly(st.sampled_from([1, 2, 3, -1, -2]), _POSITIONS), len(attrs["axes"]))
    return attrs | {"strides": [1, *strides[1:]] if "decrease_axis" in attrs else strides}


def _expand_v2(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    sizes = [draw(_SMALL if size == 1 else mostly(st.sampled_from([size, -1]), _SMALL)) for size in shape]
    return {"shape": draw(st.lists(_SMALL, max_size=2)) + sizes}


def _roll(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    axes = draw(st.lists(_axis(len(shape)), max_size=3))
    return {"axis": axes, "shifts": _each(draw, _POSITIONS, max(len(axes), 1))}


def _pad(draw: st.DrawFn, shape: Shape) -> dict[str, Any]:
    paddings = _each(draw, st.integers(0, 2), 2 * len(shape)) + draw(mostly(st.just([]), st.just([1])))
    return {"paddings": paddings, "pad_value": draw(st.floats(-100, 100))}


_ATTRS: dict[str, tuple[int, Callable[[st.DrawFn, Shape], dict[str, Any]]]] = {
    "reshape2": (0, _reshape2),
    "transpose2": (0, _transpose2),
    "unsqueeze2": (0, lambda draw, shape: {"axes": draw(st.lists(_axis(len(shape) + 1), max_size=3))}),
    "flatten_contiguous_range": (0, _flatten),
    "concat": (1, lambda draw, shape: {"axis": draw(_axis(len(shape)))}),
    "stack": (0, lambda draw, shape: {"axis": draw(_axis(len(shape) + 1))}),
    "split": (1, _split),
    "slice": (1, _slice),
    "strided_slice": (1, _strided_slice),
    "tile": (
        0,
        lambda draw, shape: {"repeat_times": draw(st.lists(mostly(_SMALL, st.just(-1)), max_size=3))},
    ),
    "expand_v2": (0, _expand_v2),
    "flip": (0, lambda draw, shape: {"axis": draw(st.lists(_axis(len(shape)), max_size=len(shape)))}),
    "roll": (1, _roll),
    "pad": (0, _pad),
    "cast": (
        0,
        lambda draw, shape: {"out_dtype": draw(mostly(st.sampled_from([*DTYPE_CODES]), st.just(99)))},
    ),
}
"""For each op, its lowest rank and how to draw attributes that mostly suit a shape."""


def _parts(draw: st.DrawFn, op: str, shape: Shape, axis: int) -> Sequence[Shape]:
    count = draw(st.integers(1, 4))
    if op == "stack":
        return [shape] * count
    axis %= len(shape)
    return [(*shape[:axis], size, *shape[axis + 1 :]) for size in _each(draw, _SMALL, count)]


def _overriding(draw: st.DrawFn, op: str, attrs: dict[str, Any]) -> Tensors:
    if op not in _TENSOR_FORMS or not (values := attrs[_TENSOR_FORMS[op][0]]):
        return {}
    _, whole, listed = _TENSOR_FORMS[op]
    forms = [{}, {}, {whole: shape_input(values)}, flat({listed: [shape_input([each]) for each in values]})]
    return forms[draw(st.sampled_from(range(len(forms))))]


@st.composite
def _drafts(draw: st.DrawFn, op: str) -> Draft:
    lowest_rank, attributes = _ATTRS[op]
    shape = draw(shapes(lowest_rank, 4, st.just(1) | (_SMALL if op in ("tile", "expand_v2") else SIZES)))
    attrs, dtype, slot = attributes(draw, shape), draw(dtypes(op)), catalogue()[op].inputs[0]
    if op == "cast":
        attrs["in_dtype"] = CODE_OF[dtype]
    if slot in catalogue()[op].list_inputs:
        data = flat({slot: [draw(tensors(dtype, each)) for each in _parts(draw, op, shape, attrs["axis"])]})
    else:
        data = {slot: draw(tensors(dtype, shape))}
    return Draft(op, attrs, data | _overriding(draw, op, attrs))


STRATEGIES = {op: _drafts(op) for op in _ATTRS}

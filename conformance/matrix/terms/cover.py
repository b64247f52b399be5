"""The terms in which a matrix is declared, and how they multiply out into engines and cases."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np

from conformance.cases import MIXED, Case, EngineSpec, InputSpec, Range, Shape, ShapeMode
from conformance.data import Maker, generate, kinds
from reference.catalogue import catalogue

Span = int | tuple[int, int, int]
"""A number, or the (min, opt, max) that it takes under a profile."""
MODEL = "model"
"""The label of a model-sized setup."""
SHAPE_MODES: tuple[ShapeMode, ...] = get_args(ShapeMode)
_POINTS = ("opt", "min", "max", "mid")
_NEWER_DTYPES = ("bfloat16", "int64")


@dataclass(frozen=True)
class Values:
    """An int32 input that feeds a shape."""

    spans: Sequence[Span]
    shape: Shape | None = None


@dataclass(frozen=True)
class Drawn:
    """An input with a dtype of its own, or with its own way to draw data. Others are just their spans."""

    spans: Sequence[Span]
    dtype: str | None = None
    make: Maker | None = None
    is_weight: bool = False
    """Build it into the engine, though the op may also be fed it."""


@dataclass(frozen=True)
class Setup:
    """The inputs of an engine, and the attributes that have to suit their shapes."""

    label: str
    inputs: Mapping[str, Sequence[Span] | Values | Drawn]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    shape_modes: Sequence[ShapeMode] = SHAPE_MODES


@dataclass(frozen=True)
class Mode:
    label: str
    attrs: Mapping[str, Any]
    setups: Sequence[Setup]
    brief: bool = False
    """Give each kind of data one point of the profile, not all four."""
    data: Callable[[str], Iterable[str]] = field(default=kinds)
    """The kinds of data for a dtype. The first is the ordinary one. A `Drawn.make` may know further kinds."""


def cover(op: str, dtypes: Sequence[str], modes: Sequence[Mode]) -> Iterator[Case]:
    """Every mode with every dtype and shape mode, and every setup with each of the three."""
    chosen: dict[tuple[str, str, ShapeMode, str], tuple[Mode, Setup]] = {}

    def choose(mode: Mode, dtype: str, shape_mode: ShapeMode, setup: Setup) -> None:
        chosen[mode.label, dtype, shape_mode, setup.label] = mode, setup

    def is_covered(setup: Setup, axis: int, value: str) -> bool:
        # Only what both TensorRT 8 and the simulator can run vouches for the other axes.
        return any(
            key[3] == setup.label
            and key[axis] == value
            and (axis == 1 or key[1] not in _NEWER_DTYPES)
            and (axis == 2 or key[2] != "implicit")
            for key in chosen
        )

    for turn, mode in enumerate(modes):
        for (i, shape_mode), (j, dtype) in itertools.product(enumerate(SHAPE_MODES), enumerate(dtypes)):
            suited = [each for each in mode.setups if shape_mode in each.shape_modes]
            if small := [each for each in suited if each.label != MODEL]:
                choose(mode, dtype, shape_mode, small[(turn + 3 * i + j) % len(small)])
            for setup in suited:
                if setup.label == MODEL and shape_mode == "static":
                    choose(mode, dtype, shape_mode, setup)
    for mode in modes:
        for setup in mode.setups:
            if not is_covered(setup, 0, mode.label):
                choose(mode, dtypes[0], setup.shape_modes[0], setup)
            for dtype in dtypes:
                if not is_covered(setup, 1, dtype):
                    choose(mode, dtype, setup.shape_modes[0], setup)
            for shape_mode in setup.shape_modes:
                if not is_covered(setup, 2, shape_mode):
                    choose(mode, dtypes[0], shape_mode, setup)
    for (_, dtype, shape_mode, _), (mode, setup) in sorted(chosen.items()):
        yield from _cases(_engine(op, mode.attrs, dtype, shape_mode, setup), mode, setup)


def single(
    op: str,
    mode: str,
    setup: Setup,
    dtype: str = "float32",
    shape_mode: ShapeMode = "static",
    *,
    point: str = "opt",
    invalid: bool = False,
) -> Case:
    """One case on an engine of its own, for what is rejected or declined whatever the data."""
    spec = _engine(op, {}, dtype, shape_mode, setup)
    return _Point(spec, setup, point).case(mode, next(iter(kinds(spec.dtype))), invalid=invalid)


def invalid(
    op: str, setup: Setup, dtype: str = "float32", shape_mode: ShapeMode = "static", point: str = "opt"
) -> Case:
    return single(op, "invalid", setup, dtype, shape_mode, point=point, invalid=True)


def _cases(spec: EngineSpec, mode: Mode, setup: Setup) -> Iterator[Case]:
    data, shape_mode = list(mode.data(spec.dtype)), spec.shape_mode
    points = _POINTS if _varies(spec) else _POINTS[:1]
    if shape_mode == "implicit" and any(each.values for each in spec.inputs.values()):
        pairs = [(points[0], data[0])]  # No engine can be built, so more data would show nothing.
    elif mode.brief or setup.label == MODEL or shape_mode != "dynamic":
        pairs = list(zip(itertools.cycle(points), data))
    else:
        pairs = list(itertools.product(points, data))
    placed = {point: _Point(spec, setup, point) for point in points}
    is_timed, empty_points = setup.label == MODEL and shape_mode == "static", set()
    for point, kind in pairs:
        at = placed[point]
        if point not in empty_points:
            yield at.case(mode.label, kind, timed=is_timed and kind == data[0])
        if at.is_empty:
            empty_points.add(point)


def _varies(spec: EngineSpec) -> bool:
    return any(len(set(each.values or each.shapes)) > 1 for each in spec.inputs.values())


def _range(spans: Sequence[Span], free: int) -> Range:
    """The first `free` spans keep their width, and the rest stay at opt."""
    triples = [(span,) * 3 if isinstance(span, int) else span for span in spans]
    return Range(
        *(tuple(each[point if i < free else 1] for i, each in enumerate(triples)) for point in range(3))
    )


def _engine(op: str, attrs: Mapping[str, Any], dtype: str, shape_mode: ShapeMode, setup: Setup) -> EngineSpec:
    inputs = {}
    for slot, each in setup.inputs.items():
        if isinstance(each, Values):
            shape = (len(each.spans),) if each.shape is None else each.shape
            inputs[slot] = InputSpec("int32", shape, Range(*[shape] * 3), _range(each.spans, len(each.spans)))
            continue
        drawn = each if isinstance(each, Drawn) else Drawn(each)
        stored = drawn.dtype or ("float32" if dtype == MIXED else dtype)
        shapes = _range(drawn.spans, {"static": 0, "implicit": 1, "dynamic": len(drawn.spans)}[shape_mode])
        is_free = [shape_mode == "dynamic" and not isinstance(span, int) for span in drawn.spans]
        dims = tuple(-1 if free else size for free, size in zip(is_free, shapes.opt, strict=True))
        weights = None
        if drawn.is_weight or slot in catalogue()[op].weight_inputs:
            weights = functools.partial(_weights, stored, dims, f"{op} {setup.label} {slot}", drawn.make)
        inputs[slot] = InputSpec(stored, dims, shapes, weights=weights, make=drawn.make)
    return EngineSpec(op, {**attrs, **setup.attrs}, inputs, shape_mode, fp16_inside=dtype == MIXED)


def _weights(dtype: str, dims: Shape, key: str, make: Maker | None, seed: int) -> Any:
    return generate("distinct", dtype, dims, f"{seed} {key}", make)


def _at(span: Range, point: str, crossed: str) -> Shape:
    """The point `crossed` has the smallest shapes with the largest values."""
    point = crossed if point == "crossed" else point
    between = tuple((opt + high) // 2 for opt, high in zip(span.opt, span.high, strict=True))
    return {"min": span.low, "opt": span.opt, "max": span.high, "mid": between}[point]


class _Point:
    """An engine at one point of its profile: what its cases there have in common."""

    def __init__(self, spec: EngineSpec, setup: Setup, point: str) -> None:
        self._spec, self._shape = spec, f"{setup.label}.{point}" if _varies(spec) else setup.label
        self._middle_of_id = f"{spec.dtype_label}-{spec.shape_mode}-{self._shape}"
        self._given = {
            slot: np.array(_at(each.values, point, "max"), each.dtype).reshape(each.dims)
            for slot, each in spec.inputs.items()
            if each.values
        }
        self._drawn = {
            slot: _at(each.shapes, point, "min")
            for slot, each in spec.inputs.items()
            if not (each.values or each.weights)
        }
        self.is_empty = not any(map(math.prod, self._drawn.values()))

    def case(self, mode: str, data: str, invalid: bool = False, timed: bool = False) -> Case:
        case_id = f"{self._spec.op}-{mode}-{self._middle_of_id}-{data}"
        return Case(
            case_id,
            self._spec,
            self._given,
            self._drawn,
            invalid=invalid,
            timed=timed,
            mode=mode,
            shape=self._shape,
            data=data,
        )

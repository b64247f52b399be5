"""From a row to its engine and its cases."""

import functools
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conformance.cases.case import MIXED, Case, EngineSpec, InputSpec, Range, Shape, at_any_seed
from conformance.cases.data import Recipe, kinds
from conformance.planning.record import (
    ALONE,
    DTYPE,
    MARKED,
    RANK,
    SHAPE,
    SHAPE_MODE,
    Example,
    Input,
    Record,
    Row,
)
from conformance.planning.sizes import POINTS, Sizes, at
from reference.dtypes import DTYPES, FLOATS, Array
from reference.slots import flat, slot_of

BATCH_AXIS = "batch_axis"
"""In the id of an implicit-batch row that mixes its samples, or moves their axis."""
_SHAPE_FACTOR = "_"
"""Starts the name of a record's factor whose label belongs in an id's shape part, not in its mode."""
_NO_CHANGES: Mapping[str, Any] = {}


def attributes(row: Row) -> dict[str, Any]:
    """As the factors give them: with their spans, and before any moves into a tensor."""
    record = row.record
    attrs = {name: value(row) if callable(value) else value for name, value in record.attrs.items()}
    for name in record.factors:
        attrs |= set_by(row, name)
    return attrs


def set_by(row: Row, factor: str) -> dict[str, Any]:
    value, name = row[factor], factor.removeprefix(_SHAPE_FACTOR)
    if isinstance(value, dict):
        return value
    return {name: value} if name in row.record.reference.attributes else {}


def at_opt(value: Any) -> Any:
    return (
        [at_opt(each) for each in value]
        if isinstance(value, list)
        else at(value, "opt")
        if isinstance(value, tuple)
        else value
    )


def drawn_inputs(row: Row) -> dict[str, Any]:
    record = row.record
    first = record.reference.required_inputs[:1]
    return flat_inputs(record, record.inputs(row) if record.inputs else dict.fromkeys(first, row.shape))


def flat_inputs(record: Record, by_slot: Mapping[str, Any]) -> dict[str, Any]:
    """A list is a list of tensors only in a slot that takes one. Elsewhere it is sizes."""
    lists = {slot: each for slot, each in by_slot.items() if slot in record.reference.list_inputs}
    return {slot: each for slot, each in by_slot.items() if slot not in lists} | flat(lists)


def _as_tensors(row: Row, attrs: dict[str, Any]) -> dict[str, Input]:
    """Moves attributes into the tensors that override them, and leaves other numbers, or none."""
    op = row.record.reference
    tensors: dict[str, Input] = {}
    for form in filter(row.__getitem__, row.record.forms):
        slot, label = row[form], row.labels[form]
        names = row.record.tensors[slot].split()
        row.require(all(attrs.get(name, []) != [] for name in names))
        numbers = [
            x for name in names for x in (attrs[name] if isinstance(attrs[name], list) else [attrs[name]])
        ]
        is_float = slot not in op.shape_inputs
        row.require(is_float or all(not isinstance(x, float) and abs(at(x, "max")) < 2**31 for x in numbers))
        dtype = (
            "int32"
            if not is_float
            else row[DTYPE]
            if row[DTYPE] in FLOATS and slot not in op.weight_inputs
            else "float32"
        )
        parts = [Input([1], dtype, values=[each]) for each in numbers]
        tensors |= flat(
            {slot: parts if slot in op.list_inputs else Input([len(numbers)], dtype, values=numbers)}
        )
        decoy = -1 if label.endswith(MARKED) else 1.5 if is_float else 1 if at_opt(numbers) != [1] else 2
        for name in names:
            if label.endswith(ALONE):
                del attrs[name]
            else:
                attrs[name] = [decoy] * len(attrs[name]) if isinstance(attrs[name], list) else decoy
    return tensors


@dataclass(frozen=True, eq=False)
class Setup:
    """An engine, and what its cases need to draw their inputs."""

    spec: EngineSpec
    inputs: Mapping[str, Input]
    attrs: Mapping[str, Any]
    """At opt, with the tensors' numbers in the place of the attributes that they override."""
    mode: str
    shape: str
    kinds: Sequence[str]

    @functools.cached_property
    def points(self) -> dict[str, tuple[dict[str, Array], dict[str, Shape]]]:
        """The given inputs and the drawn shapes at each point of the profile that is not an earlier one."""
        found: dict[tuple[object, ...], tuple[str, Any]] = {}
        for point in ("opt", "min", "max", "mid"):
            given, drawn = placed = self.placed(point)
            key = (*((each.shape, each.tobytes()) for each in given.values()), *drawn.values())
            found.setdefault(key, (point, placed))
        return dict(found.values())

    @functools.cached_property
    def _id_start(self) -> str:
        return f"{self.spec.op}-{self.mode}-{self.spec.dtype_label}-{self.spec.shape_mode}"

    def placed(self, point: str) -> tuple[dict[str, Array], dict[str, Shape]]:
        """The point `crossed` has the smallest shapes with the largest values."""
        of_shapes, of_values = ("min", "max") if point == "crossed" else (point, point)
        fed = {name: each for name, each in self.inputs.items() if not self.spec.inputs[name].weights}
        given = {name: _array(each, of_values) for name, each in fed.items() if each.values is not None}
        return given, {name: _at(each.sizes, of_shapes) for name, each in fed.items() if name not in given}

    def case(self, point: str, kind: str, **more: Any) -> Case:
        shape = f"{self.shape}.{point}" if len(self.points) > 1 else self.shape
        given, drawn = self.points.get(point) or self.placed(point)
        case_id = f"{self._id_start}-{shape}-{kind}"
        return Case(case_id, self.spec, given, drawn, mode=self.mode, shape=shape, data=kind, **more)

    def cases(self, timed: bool = False) -> Iterator[Case]:
        """Ordinary data at every point, and each other kind at one, which follows from its name alone."""
        ordinary, *others = self.kinds
        yield from (self.case(point, ordinary, timed=timed and point == "opt") for point in self.points)
        filled = [
            point
            for point, (_, drawn) in self.points.items()
            if any(0 not in each for each in drawn.values())
        ]
        for kind in others if filled else ():
            point = POINTS[(zlib.crc32(kind.encode()) + 1) % len(POINTS)]
            yield self.case(point if point in filled else filled[0], kind)


def _at(sizes: Sizes, point: str) -> Shape:
    return tuple(at(size, point) for size in sizes)


def _array(given: Input, point: str) -> Array:
    numbers = [each if isinstance(each, float) else at(each, point) for each in given.values or ()]
    with np.errstate(over="ignore"):
        return np.array(numbers, DTYPES[given.dtype or "int32"]).reshape(_at(given.sizes, point))


def setup_of(
    row: Row, changes: Mapping[str, Any] = _NO_CHANGES, name: str = "", is_model: bool = False
) -> Setup:
    """Raises NotApplicable. `name` replaces the shape part of the ids."""
    record, op, shape_mode = row.record, row.record.reference, row[SHAPE_MODE]
    attrs = attributes(row) | {key: each for key, each in changes.items() if key not in op.inputs}
    meant = op.with_defaults({key: at_opt(each) for key, each in attrs.items()})
    given = {slot: each for slot, each in changes.items() if slot in op.inputs}
    inputs: dict[str, Any] = drawn_inputs(row) | _as_tensors(row, attrs)
    inputs = {key: each for key, each in inputs.items() if slot_of(key) not in given} | flat_inputs(
        record, given
    )
    mode = "_".join(
        filter(
            None, (row.labels[each] for each in (*record.factors, *record.forms) if each[0] != _SHAPE_FACTOR)
        )
    )
    shape = name or "_".join(_shape_labels(row)) or "odd"
    is_large = is_model or row.labels[SHAPE].startswith("long")
    floats = (is_large and record.large_data) or record.data
    data = list(kinds(row[DTYPE]))[: 1 if row[DTYPE] == "int8" else None]
    if floats and row[DTYPE] in FLOATS:
        data = list(floats(row) if callable(floats) else floats)
    narrowed, specs = {}, {}
    for key in sorted(inputs, key=lambda key: op.inputs.index(slot_of(key))):
        each = inputs[key] if isinstance(inputs[key], Input) else Input(inputs[key])
        is_weight = each.is_weight or slot_of(key) in op.weight_inputs
        free = {"static": 0, "implicit": not is_weight, "dynamic": 0 if is_weight else None}[shape_mode]
        sizes = [*each.sizes[:free], *_at(each.sizes[len(each.sizes[:free]) :], "opt")]
        narrowed[key] = each = replace(each, sizes=sizes, dtype=each.dtype or row[DTYPE])
        specs[key] = _spec(each, shape_mode, slot_of(key) in op.shape_inputs)
        recipe = Recipe(specs[key].dtype, record.maker(key), meant)
        weights = None
        if is_weight and each.values is not None:
            weights = functools.partial(at_any_seed, _array(each, "opt"))
        elif is_weight:
            kind = "whole" if is_large and record.large_data and row.labels[DTYPE] != "fp32" else "distinct"
            weights = functools.partial(
                recipe.weights, kind, specs[key].dims, f"{op.name} {mode} {shape} {key}"
            )
        specs[key] = replace(specs[key], weights=weights, recipe=recipe)
    plain = {key: at_opt(each) for key, each in attrs.items()}
    spec = EngineSpec(op.name, plain, specs, shape_mode, row.labels[DTYPE] == MIXED, None if is_model else 0)
    return Setup(spec, narrowed, meant, mode or "default", shape, data)


def _shape_labels(row: Row) -> list[str]:
    names = [*(each for each in row.record.factors if each[0] == _SHAPE_FACTOR), SHAPE, RANK]
    unusual = row.unusual
    return [row.labels[name] for name in names if row.labels[name] in unusual]


def _spec(given: Input, shape_mode: str, feeds_shape: bool) -> InputSpec:
    assert given.dtype
    shapes = Range(*(_at(given.sizes, point) for point in POINTS[:3]))
    dims = tuple(
        -1 if shape_mode == "dynamic" and isinstance(size, tuple) else at(size, "opt") for size in given.sizes
    )
    values = None
    if feeds_shape and given.values is not None:
        values = Range(*(tuple(_array(given, point).ravel().tolist()) for point in POINTS[:3]))
    return InputSpec(given.dtype, dims, shapes, values)


def example_cases(record: Record, further: Mapping[str, Example]) -> Iterator[Case]:
    """The cases that the record spells out, and those of further examples."""
    for name, each in record.models.items():
        for dtype in (each for each in record.all_factors[DTYPE] if each not in ("fp64", "int8")):
            row = record.row([*each.labels.split(), dtype], each.sizes)
            is_timed = row[DTYPE] in FLOATS or dtype in record.main_dtypes
            yield from setup_of(row, each.changes, name, is_model=True).cases(is_timed)
    for name, each in {**further, **record.examples}.items():
        setup, point = _example_setup(record, each, "")
        setup = replace(setup, mode=name)
        yield from [setup.case(point, setup.kinds[0])] if point else setup.cases()
    for name, each in record.invalid.items():
        setup, point = _example_setup(record, each, name)
        yield replace(setup, mode="invalid").case(point or "opt", setup.kinds[0], invalid=True)
    lacked = (each for each in ("int32", "float32", "bool") if each not in record.reference.dtypes)
    if foreign := next(lacked, None):
        setup = replace(setup_of(replace(record.usual, fixed={DTYPE: foreign}), name="dtype"), mode="invalid")
        yield setup.case("opt", setup.kinds[0], invalid=True)


def _example_setup(record: Record, example: Example, name: str) -> tuple[Setup, str]:
    labels = example.labels.split()
    point = next((each for each in labels if each in (*POINTS, "crossed")), "")
    data = [each.removeprefix("data:") for each in labels if each.startswith("data:")]
    row = record.row([each for each in labels if each != point and ":" not in each], example.sizes)
    setup = setup_of(row, example.changes, name)
    return replace(setup, kinds=data or setup.kinds), point

"""One op of a model, as an engine for the model's profile and its cases."""

import functools
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from conformance.cases.case import MIXED, Case, EngineSpec, InputSpec, Range, at_any_seed
from conformance.cases.data import kinds
from conformance.models.drawing import NEAR, maker_of, recipe_for
from conformance.models.graph import Value, spelled
from conformance.models.inference import REJECTIONS
from conformance.models.sizes import MAX, MID, MIN, OPT, REAL
from conformance.models.trace import Instance, identity
from conformance.ops import records
from reference.catalogue import catalogue
from reference.dtypes import CODE_OF, DTYPES, Array
from reference.slots import slot_of

EASY, MOST = 1 << 22, 1 << 25
"""Elements in and out: up to which any point is judged, and up to which the smallest two are."""
MAX_MARKS = 8


def word(text: str) -> str:
    """What the file spells may go into an id, and so into a command."""
    return re.sub(r"[^A-Za-z0-9_.]", "_", text)[:100]


def range_of(points: Sequence[Sequence[float]]) -> Range:
    """The first point is opt."""
    axes = list(zip(*points, strict=True))
    return Range(tuple(map(min, axes)), tuple(points[0]), tuple(map(max, axes)))  # type: ignore[arg-type]


def input_spec(value: Value, feeds_shape: bool = False) -> InputSpec:
    """An axis that is dynamic in the model is so in the engine."""
    if not (feeds_shape and value.data and len(set(value.shapes)) == 1):
        return InputSpec(value.type.dtype, value.type.dims, range_of(value.shapes))
    values = range_of([each.ravel().tolist() for each in value.data])
    # TensorRT 8 has no int64, and is given sizes as int32.
    is_narrowed = value.type.dtype == "int64" and all(abs(each) < 2**31 for each in values.low + values.high)
    return InputSpec(
        "int32" if is_narrowed else value.type.dtype, value.shapes[0], range_of(value.shapes), values
    )


def outline(instance: Instance) -> EngineSpec:
    """Without its weights, or ways to draw data."""
    feeding = () if instance.declined else catalogue()[instance.node.op].shape_inputs
    specs = {name: input_spec(value, slot_of(name) in feeding) for name, value in instance.inputs.items()}
    is_dynamic = any(
        -1 in each.dims or (each.values and len(set(each.values)) > 1) for each in specs.values()
    )
    return EngineSpec(word(instance.node.op), instance.attrs, specs, "dynamic" if is_dynamic else "static")


def stem_of(instance: Instance, spec: EngineSpec) -> str:
    """What the ids of its cases start with. Instances that are alike have the same."""
    shape = spelled(next(iter(spec.inputs.values())).shapes.opt) if spec.inputs else ""
    text = identity(spec.op, spec.full_attrs, instance.inputs) + instance.declined
    digest = hashlib.sha256(text.encode()).hexdigest()[:10]
    return "-".join(filter(None, [spec.op, word(spec.dtype_label), shape, digest]))


class Engine:
    """The engine that all instances like one share, in one precision."""

    def __init__(self, instance: Instance, points: Sequence[str], precision: str, seed: int) -> None:
        self._instance, self._points, self._seed = instance, list(points), seed
        self.spec = spec = outline(instance)
        self.stem = stem_of(instance, spec)
        if instance.declined or self._elements(MIN) > MOST:
            return
        forms = [*_in_precision(spec, precision), spec]
        self.spec = next((each for form in forms if (each := self._drawing(form))), spec)
        self.stem = stem_of(instance, self.spec)

    def cases(self) -> Iterator[Case]:
        declined = self._instance.declined
        if not declined and (count := self._elements(MIN)) > MOST:
            declined = (
                f"it is too large to judge: it takes and gives {count:,} elements, and may at most {MOST:,}"
            )
        if declined:
            yield replace(self._case(self.spec, OPT), declined=declined)
            return
        judged = self._judged()
        notes = [_GUESSED] * self._instance.is_guessed
        if (largest := max(judged, key=self._elements)) != MAX and self._elements(largest) < self._elements(
            MAX
        ):
            sizes = (
                spelled(
                    max((each.shapes[self._points.index(point)] for each in self._tensors), key=math.prod)
                )
                for point in (largest, MAX)
            )
            notes.append("the profile's end is too large to judge: {} was, in the place of {}".format(*sizes))
        for point in judged:
            yield replace(self._case(self.spec, point), notes=tuple(notes))
        if _marks(self._instance):
            near = self._case(self.spec, OPT if OPT in judged else MIN, NEAR)
            if self._outputs(near) is not None:
                yield near

    @property
    def _tensors(self) -> list[Value]:
        return [*self._instance.inputs.values(), *self._instance.outputs.values()]

    def _elements(self, point: str) -> int:
        place = self._points.index(point)
        return sum(math.prod(each.shapes[place]) for each in self._tensors if not each.is_constant)

    def _judged(self) -> list[str]:
        """A second size shows what a converter has baked in, so it may cost more than the others."""
        distinct: dict[str, str] = {}
        for place, point in enumerate(each for each in self._points if each != REAL):
            at = [(each.shapes[place], each.data and each.data[place].tobytes()) for each in self._tensors]
            distinct.setdefault(repr(at), point)
        by_size = sorted(distinct.values(), key=self._elements)
        easy = [each for each in by_size if self._elements(each) <= EASY]
        wanted = {*by_size[:1], *easy[-1:], *(each for each in easy if each in (OPT, MIN, MAX, MID))}
        if len(wanted) == 1:
            wanted.update(each for each in by_size[1:2] if self._elements(each) <= MOST)
        return [each for each in self._points if each in wanted]

    def _case(self, spec: EngineSpec, point: str, kind: str = "") -> Case:
        place, inputs = self._points.index(point), self._instance.inputs
        given = (
            {}
            if self._instance.declined
            else {
                name: as_input(each.data[place], spec.inputs[name])
                for name, each in inputs.items()
                if each.data
            }
        )
        drawn = {name: each.shapes[place] for name, each in inputs.items() if name not in given}
        shape = spelled(next(iter(inputs.values())).shapes[place]) if inputs else ""
        data = kind or next(iter(kinds(spec.dtype)))
        return Case(f"{self.stem}.{kind or point}", spec, given, drawn, shape=shape, data=data)

    def _outputs(self, case: Case) -> list[Array] | None:
        try:
            return list(catalogue()[case.engine.op](case.inputs(self._seed), case.engine.attrs).values())
        except REJECTIONS:
            return None

    def _drawing(self, spec: EngineSpec) -> EngineSpec | None:
        """With data that the reference takes, if any. An element that is NaN checks no arithmetic."""
        drawing = _with_recipes(self._instance, spec, self.stem, positive=False)
        if (
            self._elements(MIN) > EASY
            and spec.dtype != "float16"
            and maker_of(spec.op, next(iter(spec.inputs)))
        ):
            return drawing
        if (outputs := self._outputs(self._case(drawing, MIN))) is None:
            return None
        has_nan = any(np.isnan(each).any() for each in outputs)
        return _with_recipes(self._instance, spec, self.stem, positive=True) if has_nan else drawing


_GUESSED = "sizes are guessed, after an op that is not checked"


def as_input(array: Array, spec: InputSpec) -> Array:
    with np.errstate(over="ignore"):
        return array.astype(DTYPES[spec.dtype], copy=False)


def _in_precision(spec: EngineSpec, precision: str) -> Iterator[EngineSpec]:
    """The forms to try. In fp16, weights may have to stay in fp32, or the op may have no such kernel."""
    op = catalogue()[spec.op]
    singles = [name for name, each in spec.inputs.items() if each.dtype == "float32"]
    if precision == "fp16" and spec.dtype == "float32" and "float16" in op.dtypes and singles:
        attrs = {**spec.attrs, **({"in_dtype": CODE_OF["float16"]} if "in_dtype" in spec.attrs else {})}
        for kept in (op.shape_inputs, (*op.shape_inputs, *op.weight_inputs)):
            halves = {
                name: replace(spec.inputs[name], dtype="float16")
                for name in singles
                if slot_of(name) not in kept
            }
            yield replace(spec, attrs=attrs, inputs={**spec.inputs, **halves})
    if precision in ("fp16", MIXED) and (singles or spec.dtype == "float32"):
        yield replace(spec, fp16_inside=True)


def _with_recipes(instance: Instance, spec: EngineSpec, key: str, positive: bool) -> EngineSpec:
    specs, kind, marks = {}, next(iter(kinds(spec.dtype))), _marks(instance)
    for name, each in spec.inputs.items():
        recipe = recipe_for(spec.op, name, each.dtype, spec.full_attrs, positive, marks)
        specs[name] = replace(each, recipe=recipe)
        if slot_of(name) in catalogue()[spec.op].weight_inputs:
            weights = functools.partial(recipe.weights, kind, each.shapes.opt, f"{key} {name}")
            if data := instance.inputs[name].data:
                weights = functools.partial(at_any_seed, as_input(data[0], each))
            specs[name] = replace(specs[name], dims=each.shapes.opt, weights=weights)
    return replace(spec, inputs=specs)


def _marks(instance: Instance) -> list[float]:
    """The numbers at which an outcome may turn, for an op that takes any data."""
    op, inputs = catalogue()[instance.node.op], instance.inputs
    drawn = [name for name, each in inputs.items() if not each.data]
    record = records().get(op.name)
    if not drawn or op.moves_data(op.with_defaults(instance.attrs)) or not record:
        return []
    numbers = [each for each in instance.attrs.values() if isinstance(each, float)]
    for value in inputs.values():
        numbers += np.unique(value.data[0])[:MAX_MARKS].tolist() if value.data else []
    decides = any(each.type.dtype == "bool" for each in instance.outputs.values())
    if not decides and (record.data or not numbers or any(maker_of(op.name, name) for name in drawn)):
        return []
    return sorted({0.0, *(float(each) for each in numbers if abs(each) < 2**62)})

"""A case: an op, its attributes, its input tensors, and how the engine is built."""

import copy
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from conformance.cases.data import Recipe
from conformance.cases.source import Source
from reference.catalogue import Op, catalogue
from reference.dtypes import Array, Tensors
from reference.sizes import require_size
from reference.slots import slot_of

Shape = tuple[int, ...]
ShapeMode = Literal["static", "dynamic", "implicit"]
MIXED = "mixed"
"""The dtype label of an engine with fp32 inputs and outputs that may use fp16 inside."""
DTYPE_LABELS = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "float64": "fp64"}


class Range(NamedTuple):
    """An optimisation profile's three points."""

    low: Shape
    opt: Shape
    high: Shape

    def holds(self, point: Shape) -> bool:
        return all(low <= each <= high for low, each, high in zip(self.low, point, self.high, strict=True))


@dataclass(frozen=True)
class InputSpec:
    dtype: str
    dims: Shape
    """The shape that the network sees, with -1 for a dynamic axis. An implicit batch axis is included."""
    shapes: Range
    values: Range | None = None
    """The flat values of an input that feeds a shape."""
    weights: Callable[[int], Array] | None = None
    """Gives, from the seed, the values of an input that is built into the engine. It is pickled."""
    recipe: Recipe | None = None
    """For an input that is drawn."""


class Step(NamedTuple):
    """One op of an engine that has several."""

    spec: "EngineSpec"
    inputs: Mapping[str, str]
    """The engine's tensor for each of the op's own names."""
    outputs: Mapping[str, str]
    labels: tuple[str, ...] = ()
    """The ops of a model that it stands for."""
    follows_shapes: bool = False
    """Whether it computes on sizes, and not on data."""
    decides: bool = False
    """Whether it turns floats into a choice, which the least error may change, as an arg_max does."""


@dataclass(frozen=True, eq=False)
class EngineSpec:
    """All that a backend knows when it builds. Cases that share the object share the engine."""

    op: str
    attrs: Mapping[str, Any]
    """As the case gives them, without defaults."""
    inputs: Mapping[str, InputSpec]
    shape_mode: ShapeMode = "static"
    fp16_inside: bool = False
    optimization_level: int | None = None
    """The builder's, where the run sets none. None is TensorRT's default."""
    steps: tuple[Step, ...] = ()
    """Where it is a model or a part of one, its ops in order."""
    results: tuple[str, ...] = ()
    """The tensors that those steps give back."""
    source: Source | None = None
    """For a route that converts a model's own file."""

    @classmethod
    def fitting(
        cls,
        op: str,
        attrs: Mapping[str, Any],
        inputs: Tensors,
        shape_mode: ShapeMode = "static",
        fp16_inside: bool = False,
    ) -> "EngineSpec":
        """An engine for these tensors alone. If it is dynamic, the profile holds just their shapes."""
        known = catalogue().get(op)
        specs = {}
        for slot, array in inputs.items():
            feeds_shape = known is not None and slot_of(slot) in known.shape_inputs
            is_weight = known is not None and slot_of(slot) in known.weight_inputs
            is_free = shape_mode == "dynamic" and not feeds_shape and not is_weight
            dims = (-1,) * array.ndim if is_free else array.shape
            weights = functools.partial(at_any_seed, array) if is_weight else None
            values = Range(*[tuple(array.ravel().tolist())] * 3) if feeds_shape else None
            specs[slot] = InputSpec(array.dtype.name, dims, Range(*[array.shape] * 3), values, weights)
        return cls(op, attrs, specs, shape_mode, fp16_inside)

    @property
    def reference(self) -> Op | None:
        if not self.steps:
            return catalogue().get(self.op)
        from conformance.judging.graphs import reference_of

        return reference_of(self)

    @property
    def full_attrs(self) -> dict[str, Any]:
        """The attributes with Paddle's defaults filled in. Each caller gets lists of its own."""
        known = catalogue().get(self.op)
        attrs = known.with_defaults(self.attrs) if known else self.attrs
        return {
            name: copy.deepcopy(each) if isinstance(each, list | dict) else each
            for name, each in attrs.items()
        }

    @property
    def output_names(self) -> tuple[str, ...]:
        """Of an op that has a reference."""
        shapes = {name: each.shapes.opt for name, each in self.inputs.items()}
        return self.results or catalogue()[self.op].output_names(self.attrs, shapes)

    @property
    def moves_data(self) -> bool:
        known = catalogue().get(self.op)
        return known is not None and known.moves_data(self.full_attrs)

    @property
    def dtype(self) -> str:
        known, dtypes = catalogue().get(self.op), {name: each.dtype for name, each in self.inputs.items()}
        return (known and known.dtype_of(dtypes, self.attrs)) or (
            "float32" if self.steps and "float32" in dtypes.values() else next(iter(dtypes.values()), "")
        )

    @property
    def dtype_label(self) -> str:
        return MIXED if self.fp16_inside else DTYPE_LABELS.get(self.dtype, self.dtype)


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    engine: EngineSpec
    given: Mapping[str, Array] = field(default_factory=dict)
    """The inputs that are spelled out."""
    drawn: Mapping[str, Shape] = field(default_factory=dict)
    """The shapes of the inputs that are generated when the case runs."""
    outputs: Tensors | None = None
    """The expected outputs, where they do not come from the reference."""
    invalid: bool = False
    """Whether the case says that it must be rejected. If it does not, the reference may."""
    timed: bool = False
    name: str = ""
    mode: str = ""
    shape: str = ""
    data: str = ""
    model_ops: tuple[str, ...] = ()
    """The ops of a saved model that the case stands for."""
    declined: str = ""
    """Why no backend can be asked, where a model's op makes no case that could run."""
    notes: tuple[str, ...] = ()
    """What its result does not show. Each is a phrase, and then maybe a colon and its details."""

    def inputs(self, seed: int) -> Tensors:
        def of(slot: str, spec: InputSpec) -> Array:
            if spec.weights:
                return spec.weights(seed)
            if slot in self.given:
                return self.given[slot]
            key = f"{seed} {self.id} {slot}"
            return (spec.recipe or Recipe(spec.dtype)).drawn(self.data, self.drawn[slot], key, shapes)

        shapes = self.input_shapes
        for shape in shapes.values():
            if 0 in shape:  # It takes no room, but a sum over its empty axis would.
                require_size(shape)
        return {slot: of(slot, spec) for slot, spec in self.engine.inputs.items()}

    @property
    def input_shapes(self) -> dict[str, list[int]]:
        shapes = {**self.drawn, **{slot: array.shape for slot, array in self.given.items()}}
        return {slot: list(shapes.get(slot, spec.dims)) for slot, spec in self.engine.inputs.items()}


def at_any_seed(array: Array, seed: int) -> Array:
    return array


def for_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become text."""
    if isinstance(value, list):
        return list(map(for_json, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def op_in(case_id: str) -> str:
    return case_id.partition("-")[0]


def by_engine(cases: Iterable[Case]) -> list[list[Case]]:
    groups: dict[EngineSpec, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.engine, []).append(case)
    return list(groups.values())

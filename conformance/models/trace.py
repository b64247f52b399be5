"""Follows a model's ops in order, to find each tensor's shape at every point of the profile."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from conformance.cases.case import Shape
from conformance.execution.worker import deadline
from conformance.models.graph import Graph, Node, Operands, Type, Value, names_in, spelled
from conformance.models.inference import REJECTIONS, Inference
from conformance.models.meaning import settle
from conformance.models.sizes import MAX, MIN, OPT, REAL, Points, Profile
from conformance.ops import records
from reference.catalogue import Op, catalogue
from reference.dtypes import DTYPES, Array
from reference.errors import Unsupported
from reference.sizes import TooLarge
from reference.slots import flat, slot_of
from reports.errors import UsageError
from reports.wording import one_line

SECONDS_AN_OP = 120
MAX_SIZES = 32
"""A vector up to this length that follows from shapes is carried along, since it may feed another shape."""
MAX_KNOWN = 1 << 16
"""The ops after a larger constant draw its elements, as they do a parameter's."""
LACKING = "the catalogue has no {}. To check it, give --converters your own: see docs/adding-an-op.md"
_UNTYPED = Type("unknown", (-1,))


@dataclass(frozen=True)
class Instance:
    """One op of the model, in the form that a converter meets."""

    node: Node
    attrs: Mapping[str, Any]
    inputs: Mapping[str, Value]
    outputs: Mapping[str, Value]
    declined: str = ""
    is_guessed: bool = False
    """Whether its sizes follow from those of an op that has no reference."""
    operands: tuple[Value, ...] = ()
    """All that the file gives it, with the constants that became attributes."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.node.label, *self.node.fused

    @property
    def is_constant(self) -> bool:
        return not self.declined and all(each.is_constant for each in self.outputs.values())


@dataclass
class Trace:
    profile: Profile
    points: list[str]
    values: dict[str, Value] = field(default_factory=dict)
    """By their names in the file, as they stand after the last op."""
    sources: dict[str, Value] = field(default_factory=dict)
    """The inputs and the parameters, as they stand before the first."""
    instances: list[Instance] = field(default_factory=list)


class _Rejected(Exception):
    """The model does not take the sizes of one point, which the user did not ask for."""


def followed(graph: Graph, profile: Profile, known: Mapping[str, Array]) -> Trace:
    """For a worker process, which ends if an op takes too long. `known` has the values of some parameters."""
    dropped: set[str] = set()
    while True:
        points: Points = {}
        for point, shapes in profile.points().items():
            if point in (OPT, MIN, MAX, REAL) or not (point in dropped or shapes in points.values()):
                points[point] = shapes
        try:
            return _Tracer(graph, profile, points, known).traced()
        except _Rejected as rejected:
            dropped.add(point := rejected.args[0])
            profile = profile.narrowed(point) if point in (MIN, MAX) else profile


class _Tracer:
    def __init__(self, graph: Graph, profile: Profile, points: Points, known: Mapping[str, Array]) -> None:
        self._graph, self._read, self._count = graph, graph.used(), len(points)
        self._trace, self._numbers = Trace(profile, list(points)), itertools.count()
        self._values, self._guessed = self._trace.values, set[str]()
        self._found: dict[str, dict[str, tuple[Shape, ...]]] = {}
        for name, tensor in graph.feeds.items():
            if tensor in graph.types:
                self._write(tensor, self._type(tensor), tuple(each[name] for each in points.values()))
        for tensor in graph.parameters:
            data = (known[tensor],) * self._count if tensor in known else None
            self._write(tensor, self._type(tensor), (self._type(tensor).dims,) * self._count, data, True)
        self._trace.sources = dict(self._values)

    def traced(self) -> Trace:
        for node in self._graph.nodes:
            print(one_line(node.label), flush=True)
            try:
                with deadline(SECONDS_AN_OP):
                    self._trace.instances.append(self._instance(node))
            except _Rejected:
                raise
            except Exception as error:
                raise UsageError(one_line(f"{node.label} cannot be followed: {error!r}")) from error
        for name in self._graph.fetches:
            self._value(name)
        return self._trace

    def _instance(self, node: Node) -> Instance:
        operands = {slot: list(map(self._value, names)) for slot, names in node.inputs.items()}
        given = tuple(each for values in operands.values() for each in values)
        is_guessed = any(each.name in self._guessed for each in given)
        try:
            if node.op not in catalogue():
                is_control_flow = not self._graph.carried.keys().isdisjoint(names_in(node.outputs))
                raise Unsupported(
                    "control flow is not checked" if is_control_flow else LACKING.format(node.op)
                )
            instance = self._run(catalogue()[node.op], node, operands)
        except Unsupported as declined:
            instance = self._declined(node, operands, str(declined))
        if is_guessed:
            self._guessed.update(each.name for each in instance.outputs.values() if -1 in each.type.dims)
        return replace(instance, is_guessed=is_guessed, operands=given)

    def _type(self, name: str) -> Type:
        return self._graph.types.get(name, _UNTYPED)

    def _write(
        self,
        name: str,
        kind: Type,
        shapes: tuple[Shape, ...],
        data: tuple[Array, ...] | None = None,
        is_constant: bool = False,
    ) -> Value:
        self._values[name] = Value(f"t{next(self._numbers)}", kind, shapes, data, is_constant, name)
        return self._values[name]

    def _value(self, name: str) -> Value:
        if name in self._values:
            return self._values[name]
        if name in self._graph.carried:
            first = self._value(self._graph.carried[name])
            if all(map(self._type(name).admits, first.shapes)):
                return self._write(name, self._type(name), first.shapes, first.data)
        return self._guess(name, [])

    def _guess(self, name: str, inputs: list[Value]) -> Value:
        """A dynamic axis keeps the size that it has in the input that is most like this tensor."""
        dims = self._type(name).dims
        alike = sorted(inputs, key=lambda each: (each.type.dims != dims, -1 not in each.type.dims))
        firsts = alike[0].shapes if alike else ((),) * self._count
        shapes = tuple(
            tuple(dim if dim >= 0 else (*first, *[2] * len(dims))[axis] for axis, dim in enumerate(dims))
            for first in firsts
        )
        value = self._write(name, self._type(name), shapes)
        self._guessed.update([value.name] * (-1 in dims))
        return value

    def _declined(self, node: Node, operands: Operands, reason: str) -> Instance:
        slots = sorted(filter(operands.get, operands), key=lambda slot: slot not in ("X", "Input"))
        inputs = flat({slot: operands[slot] if operands[slot][1:] else operands[slot][0] for slot in slots})
        attrs = {name: value for name, value in node.attrs.items() if not name.startswith("op_")}
        for name in names_in(node.outputs):
            if name not in self._graph.carried and name not in self._graph.parameters:
                self._guess(name, list(inputs.values()))
        return Instance(node, attrs, inputs, {}, one_line(reason))

    def _run(self, op: Op, node: Node, operands: Operands) -> Instance:
        attrs, inputs = settle(op, node, operands)
        written = self._written(op, node)
        for name, value in inputs.items():
            if value.type.dtype not in DTYPES:
                raise Unsupported(f"its {name} is {value.type.dtype}, which no reference takes")
        inference = Inference(op, attrs, inputs)
        recorded = {output: self._type(name).dims for output, name in written.items()}
        if (key := identity(op.name, attrs, inputs)) not in self._found:
            self._found[key] = self._shapes(inference, recorded)
        if not written.keys() <= (shapes := self._found[key]).keys():
            raise Unsupported(
                f"the reference gives {', '.join(shapes)}, and the model has {', '.join(written)}"
            )
        unread = records()[op.name].unread if op.name in records() else ()
        read = [each for name, each in inputs.items() if slot_of(name) not in unread]
        is_constant = all(each.is_constant for each in read) and all(
            each.is_constant or -1 not in each.type.dims for each in inputs.values()
        )
        largest = max(math.prod(shape) for each in shapes.values() for shape in each)
        data = []
        if all(each.data for each in read) and largest <= (MAX_KNOWN if is_constant else MAX_SIZES):
            points = range(1 if is_constant else self._count)
            data = [op(inference.stand_ins(point), attrs) for point in points] * (self._count // len(points))
        is_dynamic = not inputs or any(-1 in each.type.dims for each in inputs.values())
        outputs = {}
        for output, name in written.items():
            kind, sizes = _reconciled(self._type(name), shapes[output], is_dynamic)
            known = tuple(each[output].reshape(shape) for each, shape in zip(data, sizes, strict=False))
            outputs[output] = self._write(name, kind, sizes, known or None, is_constant)
        return Instance(node, attrs, inputs, outputs)

    def _shapes(self, inference: Inference, recorded: Mapping[str, Shape]) -> dict[str, tuple[Shape, ...]]:
        found, points = [], self._trace.points
        for place, point in enumerate(points):
            try:
                found.append(inference.shapes_at(place, points.index(MIN), recorded))
            except (*REJECTIONS, TooLarge) as fault:
                if point not in (OPT, REAL) and (point not in (MIN, MAX) or self._trace.profile.is_default):
                    raise _Rejected(point) from fault
                raise Unsupported(
                    f"the reference rejects it at the profile's {point}, which --shape may change: {fault}"
                ) from fault
        return {name: tuple(each[name] for each in found) for name in found[0]}

    def _written(self, op: Op, node: Node) -> dict[str, str]:
        """The model's tensor for each output of the reference."""
        written = flat({slot: names if op.output_count else names[0] for slot, names in node.outputs.items()})
        for output, name in written.items():
            # A running mean is written back to the parameter that it came from.
            is_used = name in self._read and name not in names_in(node.inputs)
            if is_used and slot_of(output) not in op.outputs:
                raise Unsupported(f"the model uses its output {output}, which the reference does not give")
        return {output: name for output, name in written.items() if slot_of(output) in op.outputs}


def identity(op: str, attrs: Mapping[str, Any], inputs: Mapping[str, Value]) -> str:
    """Instances that are alike have the same."""
    operands = [
        (name, each.type, each.shapes, [array.tobytes() for array in each.data or ()])
        for name, each in inputs.items()
    ]
    return repr((op, sorted(attrs.items()), operands))


def _reconciled(recorded: Type, shapes: tuple[Shape, ...], is_loose: bool) -> tuple[Type, tuple[Shape, ...]]:
    """A shape at odds with Paddle's own means that the op was misread, unless an input is dynamic.

    There Paddle's arithmetic on -1 can record any number, as it does for conv2d_transpose.
    """
    if not shapes[0] and recorded.dims == (1,):  # Before 2.5, Paddle had no tensors of rank 0.
        shapes = ((1,),) * len(shapes)
    if any(len(each) != len(shapes[0]) for each in shapes):
        raise Unsupported("the rank of its output changes within the profile")
    if not (len(shapes[0]) == len(recorded.dims) if is_loose else all(map(recorded.admits, shapes))):
        if -1 in recorded.dims and not shapes[0]:  # The placeholder for a variable that a loop first sets.
            return Type(recorded.dtype, ()), shapes
        raise Unsupported(f"it gives {spelled(shapes[0])}, and the model records {spelled(recorded.dims)}")
    dims = tuple(
        dim if {dim} == set(sizes) else -1 for dim, *sizes in zip(recorded.dims, *shapes, strict=True)
    )
    return Type(recorded.dtype, dims), shapes

"""Follows a model's ops in order, to find the shape of each tensor and the case of each op."""

from collections.abc import Mapping
from dataclasses import replace

from conformance.cases.case import Case, Shape
from conformance.execution.worker import deadline
from conformance.models import instances, lacking
from conformance.models.graph import Graph, Node, Operands, Type, Value, spelled
from conformance.models.meaning import settle
from conformance.models.sizes import check_limit
from conformance.ops import records
from reference.catalogue import Op, catalogue
from reference.dtypes import DTYPES, Array, Tensors
from reference.errors import Unsupported
from reference.slots import flat, slot_of
from reports.errors import UsageError
from reports.wording import one_line

SECONDS_AN_OP = 120
MAX_FOLDED = 32
"""An op on constant numbers, or vectors up to this length, is a computation of shapes."""
MAX_KNOWN = 1 << 16
"""The ops after a larger constant draw its elements, as they do a parameter's."""
_UNTYPED = Type("unknown", (-1,))


def cases_of(graph: Graph, feeds: Mapping[str, Shape], seed: int) -> list[Case]:
    """For a worker process, which ends if an op takes too long."""
    trace = _Trace(graph, feeds, seed)
    for node in graph.nodes:
        print(one_line(node.label), flush=True)
        try:
            with deadline(SECONDS_AN_OP):
                trace.follow(node)
        except UsageError:
            raise
        except Exception as error:
            raise UsageError(one_line(f"{node.label} cannot be followed: {error!r}")) from error
    return [replace(case, model_ops=tuple(labels)) for case, labels in trace.cases.values()]


class _Trace:
    def __init__(self, graph: Graph, feeds: Mapping[str, Shape], seed: int) -> None:
        self.cases: dict[str, tuple[Case, list[str]]] = {}
        """Each distinct case by id, with the ops that it stands for."""
        self._types, self._seed = graph.types, seed
        self._values = {name: Value(graph.types[name], shape) for name, shape in feeds.items()}
        self._read, self._fetches = graph.used(), set(graph.fetches)
        self._probed: dict[str, tuple[Case, dict[str, Shape], Tensors]] = {}
        """By id: the case, its outputs' shapes, and those of its outputs that later ops may know."""

    def follow(self, node: Node) -> None:
        operands = {slot: list(map(self._value, names)) for slot, names in node.inputs.items()}
        try:
            if node.op == "assign" and all(each.data is not None for each in operands["X"]):
                self._values |= dict.fromkeys(_names(node.outputs), operands["X"][0])
            elif node.op in catalogue():
                self._run(catalogue()[node.op], node, operands)
            else:
                raise Unsupported(f"the catalogue has no {node.op}")
        except Unsupported as declined:
            self._decline(node, operands, str(declined))

    def _type(self, name: str) -> Type:
        return self._types.get(name, _UNTYPED)

    def _value(self, name: str) -> Value:
        recorded = self._type(name)
        return self._values.get(name) or Value(recorded, None if -1 in recorded.dims else recorded.dims)

    def _add(self, case: Case, node: Node) -> None:
        self.cases.setdefault(case.id, (case, []))[1].append(node.label)

    def _write(self, name: str, shape: Shape, data: Array | None, is_dynamic: bool) -> None:
        """A shape at odds with Paddle's own means that the op was misread, unless an input is dynamic.

        There Paddle's arithmetic on -1 can record any number, as it does for conv2d_transpose.
        """
        recorded = self._type(name)
        if not shape and recorded.dims == (1,):  # Before 2.5, Paddle had no tensors of rank 0.
            shape = (1,)
        if not (len(shape) == len(recorded.dims) if is_dynamic else recorded.admits(shape)):
            raise Unsupported(f"it gives {spelled(shape)}, and the model records {spelled(recorded.dims)}")
        dims = tuple(size if size == dim else -1 for size, dim in zip(shape, recorded.dims, strict=True))
        self._values[name] = Value(
            Type(recorded.dtype, dims), shape, None if data is None else data.reshape(shape)
        )

    def _decline(self, node: Node, operands: Operands, reason: str) -> None:
        slots = sorted(filter(operands.get, operands), key=lambda slot: slot not in ("X", "Input"))
        inputs = flat({slot: operands[slot] if operands[slot][1:] else operands[slot][0] for slot in slots})
        attrs = {name: value for name, value in node.attrs.items() if not name.startswith("op_")}
        self._add(instances.outline(node.op, attrs, inputs, one_line(reason)), node)
        is_recorded_right = all(self._value(name).type == self._type(name) for name in _names(node.inputs))
        for name in _names(node.outputs):
            dtype, dims = self._type(name)
            recorded = Type(dtype, dims if is_recorded_right else (-1,) * len(dims))
            self._values[name] = Value(recorded, lacking.shape_of(node.op, inputs, recorded))

    def _run(self, op: Op, node: Node, operands: Operands) -> None:
        attrs, inputs = settle(op, node, operands)
        written = self._written(op, node)
        for name, value in inputs.items():
            if value.shape is None:
                raise Unsupported(f"the shape of its {name} cannot be found, after an op that is not checked")
            if value.type.dtype not in DTYPES:
                raise Unsupported(f"its {name} is {value.type.dtype}, which no reference takes")
        outlined = instances.outline(op.name, attrs, inputs)
        sizes = [tuple(shape) for shape in outlined.input_shapes.values()]
        check_limit(node.label, sizes + [self._type(name).dims for name in written.values()])
        unread = records()[op.name].unread
        is_constant = set(op.required_inputs) <= set(unread)
        read = [each.data for name, each in inputs.items() if slot_of(name) not in unread]
        is_known = all(each is not None and _is_shape_sized(each.shape) for each in read)
        if outlined.id not in self._probed:
            case, outputs = instances.with_data(op, outlined, self._seed)
            is_small = all(
                x.size <= MAX_KNOWN if is_constant else _is_shape_sized(x.shape) for x in outputs.values()
            )
            shapes = {name: each.shape for name, each in outputs.items()}
            self._probed[case.id] = case, shapes, outputs if is_known and is_small else {}
        case, shapes, known = self._probed[outlined.id]
        check_limit(node.label, [*sizes, *shapes.values()])
        if not written.keys() <= shapes.keys():
            raise Unsupported(
                f"the reference gives {', '.join(shapes)}, and the model has {', '.join(written)}"
            )
        is_dynamic = any(-1 in each.type.dims for each in inputs.values())
        for output, name in written.items():
            self._write(name, shapes[output], known.get(output), is_dynamic)
        is_inside = bool(known) and self._fetches.isdisjoint(written.values())
        if not (is_inside and (not is_constant or all(map(_is_no_tensor, known.values())))):
            self._add(case, node)

    def _written(self, op: Op, node: Node) -> dict[str, str]:
        """The model's tensor for each output of the reference."""
        written = flat({slot: names if op.output_count else names[0] for slot, names in node.outputs.items()})
        for output, name in written.items():
            # A running mean is written back to the parameter that it came from.
            is_used = name in self._read and name not in _names(node.inputs)
            if is_used and slot_of(output) not in op.outputs:
                raise Unsupported(f"the model uses its output {output}, which the reference does not give")
        return {output: name for output, name in written.items() if slot_of(output) in op.outputs}


def _names(slots: Mapping[str, list[str]]) -> list[str]:
    return [name for names in slots.values() for name in names]


def _is_shape_sized(shape: Shape) -> bool:
    return len(shape) <= 1 and sum(shape) <= MAX_FOLDED


def _is_no_tensor(constant: Array) -> bool:
    """So Paddle 3 hands an op a double or an empty list. An op that does read it as a tensor shows that."""
    return constant.dtype.name == "float64" or not constant.size

"""Ties cases to their ops in the model's file, for the routes that convert that file."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from conformance.cases.case import Case, EngineSpec, at_any_seed
from conformance.cases.source import Source
from conformance.models.activations import Activations
from conformance.models.graph import Value, name_in, names_in, position_in
from conformance.models.quantized import QUANTIZE
from conformance.models.trace import Instance, Trace
from reference.catalogue import catalogue
from reference.dtypes import Array
from reference.slots import slot_of

Weights = Callable[[int], Array]


class Sources:
    def __init__(self, path: Path, trace: Trace, folds_constants: bool) -> None:
        self._path, self._trace, self._folds = path, trace, folds_constants
        self._writers = {value.name: each for each in trace.instances for value in each.outputs.values()}

    def tied(self, cases: Iterable[Case], instance: Instance) -> Iterator[Case]:
        """A constant of the file is built in, so a case that draws one has an engine of its own."""
        shared: dict[EngineSpec, EngineSpec] = {}
        for case in cases:
            if case.declined:
                yield case
                continue
            constants = {
                name: each
                for name, each in instance.inputs.items()
                if each.is_constant and not case.engine.inputs[name].weights
            }
            if case.engine not in shared or not all(each.data for each in constants.values()):
                shared[case.engine] = self._alone(case, instance, constants)
            yield replace(case, engine=shared[case.engine])

    def _alone(self, case: Case, instance: Instance, constants: Iterable[str]) -> EngineSpec:
        inputs = dict(case.engine.inputs)
        for name in constants:
            inputs[name] = replace(inputs[name], weights=functools.partial(_input_of, case, name))
        source = self.of(instance, None)
        if instance.node.fused:
            _, weights, _, scale = instance.inputs
            dequantize = self._writers[instance.inputs[weights].name]
            levels = functools.partial(_levels, case, weights, scale, dequantize.attrs)
            source = source._replace(parameters={**source.parameters, dequantize.inputs["X"].tensor: levels})
        return replace(case.engine, inputs=inputs, source=source)

    def of(self, instance: Instance, activations: Activations | None) -> Source:
        """A constant follows from the file's own ops, unless the route folds those or the case draws it."""
        sizes, slots = catalogue()[instance.node.op].shape_inputs, list(instance.node.inputs)

        def is_cut(name: str, value: Value) -> bool:
            is_folded = self._folds and slot_of(name) not in sizes
            return not value.is_constant or is_folded or not (value.data or activations)

        cut = [name for name, each in instance.inputs.items() if is_cut(name, each)]
        cut.sort(key=lambda name: (*slots, slot_of(name)).index(slot_of(name)))
        pending = list(instance.operands)
        for name in cut:
            pending.pop([each.name for each in pending].index(instance.inputs[name].name))
        labels, parameters, seen = set(instance.labels), dict[str, Weights](), set()
        while pending:
            if not (value := pending.pop()).is_constant or value.name in seen:
                continue
            seen.add(value.name)
            if writer := self._writers.get(value.name):
                labels.update(writer.labels)
                pending += writer.operands
            elif value.data:
                parameters[value.tensor] = functools.partial(at_any_seed, value.data[0])
            elif activations and value.name in activations:
                stored = activations.stored({"": value}, {"": value.type.dtype})
                parameters[value.tensor] = functools.partial(stored.at_any_seed, "")
        return Source(
            self._path,
            frozenset(map(position_in, labels)),
            {name: instance.inputs[name].tensor for name in cut},
            {name: each.tensor for name, each in instance.outputs.items()},
            parameters,
            self.form_of(instance),
        )

    def form_of(self, instance: Instance) -> str:
        """Its name in the file, whether it works in place, and how each operand is given."""
        node, writers = instance.node, self._writers
        constants = [
            each.is_constant and (each.name not in writers or name_in(writers[each.name].node.label))
            for each in instance.operands
        ]
        is_in_place = not set(names_in(node.inputs)).isdisjoint(names_in(node.outputs))
        return repr((name_in(node.label), is_in_place, list(node.inputs), constants))

    def with_unused_ops(self, source: Source, activations: Activations) -> Source:
        """An exporter stops at an op that it lacks, even if nothing reads its output."""
        positions, parameters = set(source.positions), dict(source.parameters)
        for instance in () if self._folds else self._trace.instances:
            if not (instance.declined or instance.node.in_body):
                other = self.of(instance, activations)
                positions |= other.positions
                parameters |= other.parameters
        return source._replace(positions=frozenset(positions), parameters=parameters)


def _input_of(case: Case, name: str, seed: int) -> Array:
    return np.array(case.inputs(seed)[name])


def _levels(case: Case, weights: str, scale: str, attrs: Mapping[str, object], seed: int) -> Array:
    """The file holds a quantised op's weights as levels."""
    x, scales = map(case.inputs(seed).__getitem__, (weights, scale))
    inputs = {"X": x, "Scale": scales, "ZeroPoint": np.zeros(scales.shape, np.int32)}
    return catalogue()[QUANTIZE](inputs, attrs)["Y"]

"""A model as one engine."""

import functools
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from conformance.cases import graphs
from conformance.cases.case import Case, InputSpec, Step
from conformance.cases.source import Source
from conformance.models.activations import Activations
from conformance.models.graph import Value, spelled
from conformance.models.instances import input_spec, outline, word
from conformance.models.sources import Sources
from conformance.models.trace import Instance, Trace
from reference.dtypes import FLOATS
from reports.wording import some_of


def cases_of(
    trace: Trace,
    names: Mapping[str, str],
    returned: list[Value],
    runs: Mapping[str, Activations],
    is_mixed: bool,
    sources: Sources | None,
) -> Iterator[Case]:
    """`names` has those of the model's inputs and outputs. `runs` has the values at each point to judge."""
    instances = [
        each for each in trace.instances if not (each.declined or each.node.in_body or each.is_constant)
    ]
    outside = [each for each in trace.instances if each.declined or each.node.in_body]
    read_outside = (value for each in outside for value in each.inputs.values())
    wanted = {names.get(each.name, each.name) for each in (*returned, *read_outside)}
    first = next(iter(runs.values()))
    steps = [_step(each, names, sources.of(each, first) if sources else None) for each in instances]
    steps = graphs.needed(steps, wanted)
    if not steps:
        return
    values = {names.get(each.name, each.name): each for one in instances for each in one.inputs.values()}
    fed = {name: values[name] for name in graphs.read_by(steps)}
    specs = {name: _spec(name, each, first) for name, each in fed.items()}
    spec = graphs.spec_of(steps, specs, wanted, is_mixed)
    if sources and spec.source:
        spec = replace(spec, source=sources.with_unused_ops(spec.source, first))
    digest = hashlib.sha256(
        repr([(step.labels, step.spec.attrs) for step in steps]).encode() + str(trace.profile).encode()
    ).hexdigest()[:10]
    left = [each.node.label for each in outside if each.declined]
    notes = (f"the engine leaves out the ops that are not checked: {some_of(left)}",) * bool(left)
    fed = {name: each for name, each in fed.items() if not each.is_constant}
    for point, activations in runs.items():
        given = activations.stored(fed, {name: specs[name].dtype for name in fed})
        shape = spelled(next((each.shape for each in given.values()), ()))
        yield Case(
            f"{spec.op}-{word(spec.dtype_label)}-{digest}.{point}",
            spec,
            given,
            shape=shape,
            data=point,
            notes=notes,
            timed=activations is first and not left,
        )


def _step(instance: Instance, names: Mapping[str, str], source: Source | None) -> Step:
    inputs, outputs = (
        {slot: names.get(each.name, each.name) for slot, each in tensors.items()}
        for tensors in (instance.inputs, instance.outputs)
    )
    spec = outline(instance)
    specs = {
        name: replace(each, values=input_spec(instance.inputs[name], True).values)
        for name, each in spec.inputs.items()
    }
    follows_shapes = all(each.data for each in instance.outputs.values())
    reads_floats = any(
        each.type.dtype in FLOATS and not each.is_constant for each in instance.inputs.values()
    )
    decides = (
        reads_floats
        and not follows_shapes
        and any(each.type.dtype not in FLOATS for each in instance.outputs.values())
    )
    return Step(
        replace(spec, inputs=specs, source=source), inputs, outputs, instance.labels, follows_shapes, decides
    )


def _spec(name: str, value: Value, activations: Activations) -> InputSpec:
    spec = replace(input_spec(value, feeds_shape=not value.is_constant), dtype=value.type.dtype)
    if not value.is_constant:
        return spec
    stored = activations.stored({name: value}, {name: spec.dtype})
    return replace(spec, dims=value.shapes[0], weights=functools.partial(stored.at_any_seed, name))

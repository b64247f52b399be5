"""Engines of several ops: a whole model, and its parts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from conformance.cases.case import Case, EngineSpec, InputSpec, Step
from conformance.cases.source import Source
from reference.dtypes import Tensors

WHOLE_MODEL = "whole_model"


def needed(steps: Sequence[Step], wanted: Collection[str]) -> list[Step]:
    live, kept = set(wanted), []
    for step in reversed(steps):
        if not live.isdisjoint(step.outputs.values()):
            kept.append(step)
            live.update(step.inputs.values())
    return kept[::-1]


def read_by(steps: Sequence[Step]) -> list[str]:
    """The tensors that come from outside them."""
    written = {name for step in steps for name in step.outputs.values()}
    return list(dict.fromkeys(name for step in steps for name in step.inputs.values() if name not in written))


def spec_of(
    steps: Sequence[Step], inputs: Mapping[str, InputSpec], wanted: Collection[str], is_mixed: bool
) -> EngineSpec:
    """What goes into a choice and what comes of it are outputs too, so that the choice can be judged."""
    around = (
        name for step in steps if step.decides for name in (*step.inputs.values(), *step.outputs.values())
    )
    marked = {*wanted, *around}
    results = tuple(name for step in steps for name in step.outputs.values() if name in marked)
    is_dynamic = any(-1 in each.dims for each in inputs.values())
    return EngineSpec(
        WHOLE_MODEL,
        {},
        inputs,
        "dynamic" if is_dynamic else "static",
        is_mixed,
        steps=tuple(steps),
        results=results,
        source=_source_of(steps, inputs, results),
    )


def _source_of(steps: Sequence[Step], inputs: Collection[str], results: Sequence[str]) -> Source | None:
    if not (sourced := [(step, step.spec.source) for step in steps if step.spec.source]):
        return None
    read = {step.inputs[name]: tensor for step, each in sourced for name, tensor in each.inputs.items()}
    written = {step.outputs[name]: tensor for step, each in sourced for name, tensor in each.outputs.items()}
    return Source(
        sourced[0][1].path,
        frozenset(position for _, each in sourced for position in each.positions),
        {name: tensor for name, tensor in read.items() if name in inputs},
        {name: written[name] for name in results},
        {tensor: values for _, each in sourced for tensor, values in each.parameters.items()},
    )


def part(case: Case, steps: Sequence[Step], values: Tensors) -> Case | None:
    """These steps alone, fed with `values`. Only what later steps read is an output, so that fusions stay."""
    whole, chosen = case.engine, set(map(id, steps))
    read_later = {name for step in whole.steps if id(step) not in chosen for name in step.inputs.values()}
    crossing = {
        name for step in steps if not step.follows_shapes for name in step.outputs.values()
    } & read_later
    wanted = crossing | set(whole.results)
    if not (steps := needed(steps, wanted)):
        return None
    cut = {tensor: step.spec.inputs[name] for step in steps for name, tensor in step.inputs.items()}
    inputs = {
        name: whole.inputs.get(name) or replace(cut[name], dtype=values[name].dtype.name)
        for name in read_by(steps)
    }
    given = {name: values[name] for name, each in inputs.items() if not each.weights}
    return replace(case, engine=spec_of(steps, inputs, wanted, whole.fp16_inside), given=given)


def labels_of(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(label for step in steps for label in step.labels))

"""One op of a model, as a case."""

import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.cases.case import Case, EngineSpec, InputSpec, Range, Shape, at_any_seed
from conformance.cases.data import kinds
from conformance.models.drawing import recipe_for
from conformance.models.graph import Value, spelled
from reference.catalogue import Op, catalogue
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Undefined, Unsupported
from reference.slots import slot_of


def outline(op: str, attrs: Mapping[str, Any], inputs: Mapping[str, Value], declined: str = "") -> Case:
    """The case without its ways to draw data. Instances that are alike get the same id."""
    op = _word(op)
    known = None if declined else catalogue()[op]
    specs = {name: _spec(known, slot_of(name), value) for name, value in inputs.items()}
    is_dynamic = any(-1 in each.dims for each in specs.values())
    spec = EngineSpec(op, attrs, specs, "dynamic" if is_dynamic else "static")
    given = {name: value.data for name, value in inputs.items() if value.data is not None}
    drawn = {name: each.shapes.opt for name, each in specs.items() if name not in given}
    identity = (
        op,
        sorted(spec.full_attrs.items()),
        [(name, each.dtype, each.dims, each.shapes.opt) for name, each in specs.items()],
        [(name, array.tobytes()) for name, array in given.items()],
        declined,
    )
    shape = spelled(next(iter(specs.values())).shapes.opt).replace("?", "N") if specs else ""
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:10]
    case_id = "-".join(filter(None, [op, _word(spec.dtype_label), shape, digest]))
    return Case(case_id, spec, given, drawn, shape=shape, declined=declined)


def _word(text: str) -> str:
    """What the file spells may go into an id, and so into a command."""
    return re.sub(r"[^A-Za-z0-9_.]", "_", text)[:100]


def _spec(op: Op | None, slot: str, value: Value) -> InputSpec:
    """An axis that is dynamic in the model is so in the engine, whose profile holds just this size."""
    shape: Shape = value.type.dims if value.shape is None else value.shape
    feeds_shape = op is not None and slot in op.shape_inputs
    is_fixed = feeds_shape or (op is not None and slot in op.weight_inputs)
    values = None
    if feeds_shape and value.data is not None:
        values = Range(*[tuple(value.data.ravel().tolist())] * 3)
    return InputSpec(value.type.dtype, shape if is_fixed else value.type.dims, Range(*[shape] * 3), values)


def with_data(op: Op, outlined: Case, seed: int) -> tuple[Case, Tensors]:
    """The case with data that the reference takes, and the reference's outputs."""

    def tried(positive: bool) -> tuple[Case, Tensors]:
        case = _drawing(op, outlined, positive)
        return case, op(case.inputs(seed), case.engine.attrs)

    try:
        case, outputs = tried(positive=False)
        # An element that is NaN checks no arithmetic.
        return (
            tried(positive=True)
            if any(np.isnan(each).any() for each in outputs.values())
            else (case, outputs)
        )
    except (InvalidInput, Undefined, LookupError, ValueError, ArithmeticError) as fault:
        raise Unsupported(
            f"the reference rejects it at these sizes, which --shape may change: {fault}"
        ) from fault


def _drawing(op: Op, case: Case, positive: bool) -> Case:
    specs, kind = {}, next(iter(kinds(case.engine.dtype)))
    for name, spec in case.engine.inputs.items():
        recipe = recipe_for(op.name, name, spec.dtype, case.engine.full_attrs, positive)
        specs[name] = replace(spec, recipe=recipe)
        if slot_of(name) in op.weight_inputs:
            weights = functools.partial(recipe.weights, kind, spec.dims, f"{case.id} {name}")
            if name in case.given:
                weights = functools.partial(at_any_seed, case.given[name])
            specs[name] = replace(specs[name], weights=weights)
    return replace(case, engine=replace(case.engine, inputs=specs), data=kind)

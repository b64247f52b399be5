"""Each op of a model, on its own weights and the activations that reach it."""

import functools
from dataclasses import replace

from conformance.cases.case import Case, EngineSpec
from conformance.judging.halves import OVERFLOW, beyond_fp16
from conformance.models.activations import Activations, Stored
from conformance.models.graph import position_in, spelled
from conformance.models.instances import MOST, Engine, range_of
from conformance.models.trace import Instance


def case_of(instance: Instance, engine: Engine, activations: Activations) -> Case:
    spec, values = (
        engine.spec,
        {**instance.inputs, **{f"output {name}": each for name, each in instance.outputs.items()}},
    )
    arrays = {name: activations[each] for name, each in values.items()}
    stored = activations.stored(instance.inputs, {name: each.dtype for name, each in spec.inputs.items()})
    case_id = f"{engine.stem}.{position_in(instance.node.label)}.real"
    shape = spelled(next(iter(arrays.values())).shape)
    notes = tuple(f"real {note}" for name, each in arrays.items() if (note := beyond_fp16(name, each)))
    overflow = next((each for each in notes if OVERFLOW in each), "")
    noted = (overflow,) if overflow else notes[:1]
    case = Case(case_id, _holding(spec, stored), stored, shape=shape, data="real", notes=noted)
    if overflow and (spec.fp16_inside or spec.dtype == "float16"):
        case = replace(case, declined=f"the model's {overflow}. Keep this op in fp32")
    if (count := sum(arrays[name].size for name, each in values.items() if not each.is_constant)) > MOST:
        case = replace(
            case, declined=f"its real values are too large to judge: {count:,} elements, of at most {MOST:,}"
        )
    return case


def _holding(spec: EngineSpec, stored: Stored) -> EngineSpec:
    """With the real weights, and a profile that holds sizes which depend on the data."""
    inputs = dict(spec.inputs)
    for name, each in spec.inputs.items():
        if each.weights:
            inputs[name] = replace(each, weights=functools.partial(stored.at_any_seed, name))
            continue
        low, opt, high = each.shapes
        values = each.values and range_of(
            [each.values.opt, each.values.low, each.values.high, stored[name].ravel().tolist()]
        )
        inputs[name] = replace(each, shapes=range_of([opt, low, high, stored[name].shape]), values=values)
    return spec if inputs == spec.inputs else replace(spec, inputs=inputs)

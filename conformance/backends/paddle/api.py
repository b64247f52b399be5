"""A case as its record's call of Paddle's public API."""

import contextlib
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from conformance.backends.rejections import is_set_up_fault
from conformance.cases.case import EngineSpec, Shape
from conformance.ops import records
from conformance.planning.spelling import spelled
from reference.dtypes import Tensors
from reference.errors import InvalidInput
from reference.slots import grouped


def call_of(
    spec: EngineSpec, shapes: Mapping[str, Shape], *, as_proof: bool = False, tensors: Mapping[str, str] = {}
) -> str | None:
    """An expression in `paddle` and `x`, the inputs by name. None where only a legacy program has it."""
    if spec.steps:
        return _calls_of(spec)
    record = records().get(spec.op)
    return spelled(record, spec, shapes, as_proof, tensors) if record else None


def _calls_of(spec: EngineSpec) -> str | None:
    """A list whose items each add a step's outputs to `x`, and whose last has the engine's."""
    items = []
    for step in spec.steps:
        shapes = {name: each.shapes.opt for name, each in step.spec.inputs.items()}
        if (call := call_of(step.spec, shapes, tensors=step.inputs)) is None:
            return None
        names = [step.outputs.get(name, "_") for name in step.spec.output_names]
        items.append(f"x.update(zip({names}, paddle.utils.flatten({call})))")
    return f"[{', '.join(items)}, [x[name] for name in {list(spec.results)}]][-1]"


def evaluated(
    paddle: Any, call: str, operands: Mapping[str, Any], refusal: Callable[[str], Exception]
) -> list[Any]:
    """The call's outputs, in the present program."""
    try:
        returned = eval(call, {"paddle": paddle, "x": operands})
    except Exception as error:  # The API's own checks raise all kinds.
        if is_set_up_fault(str(error)):
            raise
        raise refusal(f"Paddle refused {call}: {' '.join(str(error).split())[-500:]}") from error
    return list(returned) if isinstance(returned, list | tuple) else [returned]


def quirk_of(spec: EngineSpec, inputs: Tensors, is_legacy: bool) -> str:
    """Why Paddle's CPU kernel is no witness here, if it is known to get this wrong."""
    record = records()[spec.op]
    arrays = list(map(grouped(inputs).get, record.reference.inputs))
    for quirk, is_met in {**record.quirks, **(record.legacy_quirks if is_legacy else {})}.items():
        # A test may take for granted that the input is valid.
        with contextlib.suppress(InvalidInput, ValueError, IndexError), np.errstate(all="ignore"):
            if is_met(SimpleNamespace(**spec.full_attrs), *arrays):
                return f"Paddle's CPU kernel cannot vouch for this: {quirk}"
    return ""

"""An engine as its record's call of Paddle's public API."""

from collections.abc import Mapping
from types import SimpleNamespace

from conformance.cases.case import EngineSpec, Shape
from conformance.planning.calls import Operand, source_of
from conformance.planning.record import Record
from reference.slots import grouped


def spelled(
    record: Record,
    spec: EngineSpec,
    shapes: Mapping[str, Shape],
    as_proof: bool = False,
    tensors: Mapping[str, str] = {},
) -> str | None:
    """None where only a legacy program has it."""
    if not record.paddle:
        return None
    operands = grouped(
        {
            name: Operand(tensors.get(name, name), each.dtype, shapes[name])
            for name, each in spec.inputs.items()
        }
    )
    overriding = [slot for slot in operands if slot in record.tensors]
    attrs = spec.full_attrs | {record.tensors[slot].split()[0]: operands[slot] for slot in overriding}
    if len({record.tensors[slot] for slot in overriding}) < len(overriding):
        return None
    others = [operands.get(slot) for slot in record.reference.inputs if slot not in record.tensors]
    function = record.proof if as_proof and record.proof else record.paddle
    call = function(SimpleNamespace(**attrs), *others)
    return None if call is None else source_of(call)

"""One op as a Paddle program, in the legacy IR, where ops have the names and checks that models meet."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from conformance.backends.base import Refused
from conformance.backends.rejections import paddle_rejection
from conformance.cases.case import EngineSpec, Shape
from reference.catalogue import Op, catalogue
from reference.dtypes import DTYPES
from reference.errors import Lacking, Unsupported
from reference.slots import grouped


def op_of(spec: EngineSpec) -> Op:
    if spec.op not in catalogue():
        raise Unsupported(f"there is no reference for {spec.op}")
    return catalogue()[spec.op]


def legacy_ir(paddle: Any) -> contextlib.AbstractContextManager[Any]:
    guard = getattr(getattr(paddle, "pir_utils", None), "OldIrGuard", contextlib.nullcontext)
    return guard()


@contextlib.contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (message := paddle_rejection(error)):
            raise
        raise Refused("Paddle", f"Paddle refused it: {message[:500]}") from error


def one_op_program(paddle: Any, spec: EngineSpec, dims: Mapping[str, Shape]) -> Any:
    op, program = op_of(spec), paddle.static.Program()
    if op.name not in paddle.base.framework.OpProtoHolder.instance().op_proto_map:
        raise Lacking(f"a legacy program has no {op.name}")
    block = program.global_block()
    inputs = {
        slot: block.create_var(name=slot, shape=dims[slot], dtype=_storage(each.dtype))
        for slot, each in spec.inputs.items()
    }
    names = spec.output_names + op.training_outputs
    dtype = spec.dtype if spec.dtype in DTYPES else "float32"  # An attribute may name none.
    outputs = {name: block.create_var(name=name, dtype=_storage(dtype)) for name in names}
    outputs |= {name: inputs[slot] for name, slot in op.in_place.items() if slot in inputs}
    with refusals():
        block.append_op(
            type=op.name,
            inputs=grouped(inputs),
            outputs=grouped(outputs),
            attrs={name: _narrowed(each) for name, each in spec.attrs.items() if name != "fp32_scale"},
        )
    return program


def _storage(dtype: str) -> str:
    return "uint16" if dtype == "bfloat16" else dtype


def _narrowed(value: Any) -> Any:
    """Legacy lists hold int32, whose largest stands for the end of an axis."""
    return (
        [min(each, 2**31 - 1) for each in value] if isinstance(value, list) and 2**63 - 1 in value else value
    )

"""Which of a node's attributes and inputs its case takes. Whatever would be lost makes it unsupported."""

import typing
from collections.abc import Mapping, Sequence
from typing import Any

from conformance.cases.casefile import typed_attrs
from conformance.models.graph import Node, Operands, Value
from conformance.ops import records
from reference.catalogue import Op
from reference.dtypes import CODE_OF, INTEGERS
from reference.errors import Unsupported
from reference.slots import flat

_BOOKKEEPING = """
    op_role op_role_var op_namescope op_callstack op_device with_quant_attr out_threshold place force_cpu
    use_cudnn use_mkldnn use_onednn use_quantizer use_addto mkldnn_data_type onednn_data_type
    exhaustive_search workspace_size_MB is_sparse remote_prefetch stop_gradient
""".split()  # noqa: SIM905
"""Attributes that choose a kernel or describe the graph, and bear on no result."""
_INERT: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["Scale_in", "Scale_in_eltwise", "Scale_out", "Scale_x", "Scale_y"], (1,)),
    **dict.fromkeys(["fuse_relu", "fuse_with_relu", "fuse_relu_before_depthwise_conv"], (False,)),
    **dict.fromkeys(["fuse_residual_connection", "force_fp32_output", "is_distributed"], (False,)),
    **dict.fromkeys(["fuse_alpha", "fuse_beta", "trainer_id", "slot"], (0,)),
    **dict.fromkeys(["fuse_activation", "x_data_format", "y_data_format"], ("",)),
    **dict.fromkeys(["table_names", "epmap", "height_sections"], ([],)),
    "place_type": (-1,),
    "Scale_weights": ([1],),
    "data_format": ("AnyLayout",),
    "is_test": (True, False),
}
"""The values at which an attribute that the reference lacks changes nothing."""


def attribute_of(op: str, slot: str) -> str:
    """The first attribute that an optional input overrides. Any other slot may have its attribute's name."""
    return _tensors(op).get(slot, slot).split()[0]


def _tensors(op: str) -> Mapping[str, str]:
    return records()[op].tensors if op in records() else {}


def _numbers(values: list[Value]) -> list[Any]:
    """The elements of the constants in a slot."""
    return [number for each in values for number in (each.data or ())[0].ravel().tolist()]


def meaningful(op: Op, node: Node) -> dict[str, Any]:
    """The attributes that may bear on a result."""
    return {
        name: value
        for name, value in node.attrs.items()
        if name not in _BOOKKEEPING and (name in op.attributes or value not in _INERT.get(name, ()))
    }


def settle(op: Op, node: Node, operands: Operands) -> tuple[dict[str, Any], dict[str, Value]]:
    """The attributes, with constant operands folded in, and the inputs that remain, by name."""
    attrs = meaningful(op, node)
    operands = {_slot_for(op, slot, values): values for slot, values in operands.items()}
    folded = [slot for slot, values in operands.items() if _is_folded(op, slot, values)]
    if len({attribute_of(op.name, slot) for slot in folded}) < len(folded):
        raise Unsupported(f"its inputs {', '.join(folded)} override each other")
    for slot in folded:
        attrs |= _as_attributes(op, attribute_of(op.name, slot), _numbers(operands[slot]))
    if attrs.get("scale") and "out_h" in (attribute_of(op.name, slot) for slot in folded):
        raise Unsupported("it has both a scale and a tensor of sizes")
    if unknown := [f"attribute {name}={attrs[name]!r}" for name in attrs if name not in op.attributes] + [
        f"input {slot}" for slot in operands if slot not in (*folded, *op.inputs)
    ]:
        raise Unsupported(f"the reference does not know its {unknown[0]}")
    inputs = _inputs(op, {slot: values for slot, values in operands.items() if slot not in folded})
    if "in_dtype" in op.attributes and attrs.get("out_dtype", -1) != -1:  # Paddle 3 leaves it to the operand.
        attrs.setdefault("in_dtype", CODE_OF.get(next(iter(inputs.values())).type.dtype))
    if "dtype" in op.attributes and "dtype" not in attrs and not op.required_inputs and operands:
        attrs["dtype"] = CODE_OF.get(next(iter(operands.values()))[0].type.dtype)  # As in Paddle 2's range.
    if "infer_flags" in op.attributes:  # The legacy kernel needs them, and Paddle 3 may give none.
        attrs.setdefault("infer_flags", [1] * len(attrs.get("axes", [])))
    try:
        return typed_attrs(op, attrs), inputs
    except ValueError as error:
        raise Unsupported(f"the reference does not take its {error}") from error


def _slot_for(op: Op, slot: str, values: list[Value]) -> str:
    """Paddle 3 gives attributes as operands. One that the model computes is the input that overrides it."""
    if slot in op.inputs or slot not in op.attributes or all(each.is_constant for each in values):
        return slot
    slots = [each for each in _tensors(op.name) if attribute_of(op.name, each) == slot]
    is_list = len(values) > 1 or not values[0].type.dims
    fitting = [each for each in slots if (each in op.list_inputs) == is_list] or slots[: len(values) == 1]
    return fitting[0] if fitting else slot


def _is_folded(op: Op, slot: str, values: list[Value]) -> bool:
    """An op that needs no input keeps its tensors of sizes: without them Paddle would save another op."""
    if attribute_of(op.name, slot) not in op.attributes:
        return False
    is_known = all(each.data and each.is_constant for each in values)
    if slot not in op.inputs or slot in op.weight_inputs:
        if not is_known:
            raise Unsupported(
                f"its {slot} is not a constant of the graph, and the reference takes no tensor for it"
            )
        return True
    if slot in op.shape_inputs and not op.required_inputs:
        are_sizes = all(each.type.dtype in INTEGERS for each in values)
        return is_known and not (are_sizes and (slot in op.list_inputs or len(values) == 1))
    return is_known


def _as_attributes(op: Op, name: str, elements: list[Any]) -> dict[str, Any]:
    if name == "out_h" and len(elements) == 2:
        return {"out_h": elements[0], "out_w": elements[1]}
    kind = op.attributes[name].annotation
    is_list = any(typing.get_origin(each) is Sequence for each in (kind, *typing.get_args(kind)))
    return {name: elements if is_list or len(elements) != 1 else elements[0]}


def _inputs(op: Op, operands: Operands) -> dict[str, Value]:
    if absent := [slot for slot in op.required_inputs if slot not in operands]:
        raise Unsupported(f"it has no input {absent[0]}")
    by_slot: dict[str, Any] = {}
    for slot in (each for each in op.inputs if each in operands):
        if slot in op.shape_inputs and not all(each.data for each in operands[slot]):
            raise Unsupported(f"its {slot} depends on the data, so that no profile can be found for it")
        if slot in op.weight_inputs and not all(each.is_constant for each in operands[slot]):
            raise Unsupported(f"its {slot} is computed as the model runs, and converters take it as weights")
        if slot not in op.list_inputs and len(operands[slot]) > 1:
            raise Unsupported(f"the reference takes one tensor as {slot}, not {len(operands[slot])}")
        by_slot[slot] = operands[slot] if slot in op.list_inputs else operands[slot][0]
    return flat(by_slot)

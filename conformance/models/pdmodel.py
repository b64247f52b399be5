"""Paddle 2's .pdmodel. The field numbers are those of Paddle's framework.proto."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from conformance.models.graph import Graph, Node, Type
from conformance.models.wire import Message
from reference.dtypes import DTYPE_CODES

T = TypeVar("T")
_DTYPES = DTYPE_CODES | {1: "int16", 20: "uint8"}


def _only(values: Sequence[T]) -> T:
    if len(values) != 1:
        raise ValueError("a field is missing or repeated")
    return values[0]


def _scalars(attribute: Message, field: int) -> list[Any]:
    return [
        _only([*each.booleans(2), *each.integers(3), *each.floats(4)]) for each in attribute.messages(field)
    ]


_Read = Callable[[Message, int], list[Any]]
_SINGLE: dict[int, tuple[_Read, int]] = {
    0: (Message.integers, 3),
    1: (Message.floats, 4),
    2: (Message.strings, 5),
    6: (Message.booleans, 10),
    8: (Message.integers, 12),
    9: (Message.integers, 13),
    15: (Message.floats, 19),
    16: (_scalars, 20),
}
"""For each AttrType of one value, how to read it, and from which field."""
_LISTS: dict[int, tuple[_Read, int]] = {
    3: (Message.integers, 6),
    4: (Message.floats, 7),
    5: (Message.strings, 8),
    7: (Message.booleans, 11),
    10: (Message.integers, 14),
    11: (Message.integers, 15),
    12: (Message.floats, 16),
    17: (_scalars, 21),
}
_TENSORS = {13: 17, 14: 18}
"""The field of each AttrType whose value comes from tensors."""


def parse(content: bytes) -> Graph:
    graph, blocks = Graph(), Message(memoryview(content)).messages(1)
    if not blocks:
        raise ValueError("it holds no program")
    for variable in (each for block in blocks for each in block.messages(3)):
        for dense in _only(variable.messages(2)).messages(3):
            tensor = _only(dense.messages(1))
            code = _only(tensor.integers(1))
            dtype = _DTYPES.get(code, f"dtype_{code}")
            graph.types[_only(variable.strings(1))] = Type.recorded(dtype, tensor.integers(2))
            if any(variable.booleans(3)):
                graph.parameters |= {name: name for name in variable.strings(1)}
    ops = ((op, block is not blocks[0]) for block in blocks for op in block.messages(4))
    for position, (op, in_body) in enumerate(ops):
        node = replace(_node(op, position), in_body=in_body)
        if node.op == "feed":
            graph.feeds |= {name: name for name in node.outputs["Out"]}
        elif node.op == "fetch":
            graph.fetches += node.inputs["X"]
        else:
            graph.nodes.append(node)
    return graph


def _node(op: Message, position: int) -> Node:
    name, inputs, outputs = _only(op.strings(3)), _slots(op.messages(1)), _slots(op.messages(2))
    attrs: dict[str, Any] = {}
    for attribute in op.messages(4):
        key, kind = _only(attribute.strings(1)), _only(attribute.integers(2))
        if kind in _TENSORS:
            inputs[key] = attribute.strings(_TENSORS[kind])
        elif kind in _LISTS:
            read, field = _LISTS[kind]
            attrs[key] = read(attribute, field)
        else:
            read, field = _SINGLE[kind]
            attrs[key] = _only(read(attribute, field))
    if name.endswith("_interp_v2") and (attrs.get("scale") or "Scale" in inputs):
        attrs["fp32_scale"] = True
    if name.startswith(("fill_constant", "fill_any_like", "assign_value")):
        attrs = _with_plain_values(attrs)
    written = next((outputs[slot] for slot in ("Out", "Y", *outputs) if slot in outputs), [""])
    return Node(name, f"#{position} {name} {written[0]}".strip(), inputs, outputs, attrs)


def _with_plain_values(attrs: dict[str, Any]) -> dict[str, Any]:
    """Older files spell a constant out, since `value` is a float32, and have a list for each dtype."""
    plain = {name: each for name, each in attrs.items() if not name.endswith(("value", "values"))}
    if "value" in attrs:
        plain["value"] = float(attrs.get("str_value") or attrs["value"])
    if listed := [each for name, values in attrs.items() if name.endswith("values") for each in values]:
        plain["values"] = list(map(float, listed))
    return plain


def _slots(slots: list[Message]) -> dict[str, list[str]]:
    return {_only(slot.strings(1)): names for slot in slots if (names := slot.strings(2))}

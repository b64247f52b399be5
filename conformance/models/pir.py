"""Paddle 3's .json."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import msgspec

from conformance.models.graph import Graph, Node, Type
from conformance.models.names import legacy_of
from reference.catalogue import catalogue
from reference.dtypes import CODE_OF

_DTYPES = {
    **{"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"},
    **{"i8": "int8", "ui8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64"},
}
_ABSENT = 0
"""The id of an optional operand that is not given."""
_PARAMETERS = ("p", "0.parameter", "0.constant")
_FEEDS = ("1.data", "1.feed")
_SINKS = ("1.fetch", "0.shadow_output", "0.set_parameter")
_YIELD, _LOOP = "2.yield", "1.while"


class _Tagged(msgspec.Struct, rename={"tag": "#", "data": "D", "non_finite": "VD"}):
    tag: str
    data: Any = None
    non_finite: str = ""


class _Attribute(msgspec.Struct, rename={"name": "N", "value": "AT"}):
    name: str
    value: _Tagged


class _Value(msgspec.Struct, rename={"id": "%", "type": "TT"}):
    id: int
    type: _Tagged | None = None


class _Argument(_Value, rename={"id": "#"}):
    id: int


class _Op(msgspec.Struct, rename={"name": "#", "attrs": "A", "inputs": "I", "outputs": "O"}, kw_only=True):
    name: str
    attrs: list[_Attribute | int | str] = []
    """A parameter's are bare numbers and its name."""
    inputs: list[_Value] = []
    outputs: list[_Value] | _Value
    regions: list[_Region] = []

    @property
    def results(self) -> list[_Value]:
        return self.outputs if isinstance(self.outputs, list) else [self.outputs]


class _Block(msgspec.Struct):
    ops: list[_Op]
    args: list[_Argument] = []


class _Region(msgspec.Struct):
    blocks: list[_Block]


class _Program(msgspec.Struct):
    regions: list[_Region]


class _Header(msgspec.Struct):
    magic: Literal["pir"]


class _File(msgspec.Struct):
    base_code: _Header
    program: _Program


def parse(content: bytes) -> Graph:
    reader = _Reader()
    reader.read(msgspec.convert(json.loads(content), _File).program.regions)
    return reader.graph


def tensors_of(model: Any) -> dict[int, list[str]]:
    """By id, the graph's tensors that each value of a decoded file stands for."""
    reader = _Reader()
    reader.read(msgspec.convert(model, _File).program.regions)
    return reader.tensors


class _Reader:
    def __init__(self) -> None:
        self.graph = Graph()
        self.tensors: dict[int, list[str]] = {_ABSENT: []}
        """The tensors that each value stands for: one, or those of a list."""
        self._positions = itertools.count()

    def read(self, regions: list[_Region], in_body: bool = False) -> None:
        for block in (block for region in regions for block in region.blocks):
            for argument in block.args:
                self._declare(argument)
            for op in block.ops:
                self._add(op, next(self._positions), in_body)
                self.read(op.regions, in_body=True)
                if op.regions:
                    self._carry(op)

    def _carry(self, op: _Op) -> None:
        """A loop's first operand is its condition."""
        block = op.regions[0].blocks[0]
        sources = op.inputs[1:] if op.name == _LOOP else block.ops[-1].inputs if block.ops else []
        for values in (block.args, op.results):
            for value, source in zip(values, sources, strict=False):
                self.graph.carried.update(zip(self.tensors[value.id], self.tensors[source.id], strict=False))

    def _declare(self, value: _Value) -> list[str]:
        types = list(_types(value.type)) if value.type else []
        names = [f"%{value.id}.{place}" for place in range(len(types))]
        self.graph.types |= {name: each for name, each in zip(names, types, strict=True) if each}
        if value.id != _ABSENT:
            self.tensors[value.id] = names
        return names

    def _add(self, op: _Op, position: int, in_body: bool) -> None:
        if undefined := [each.id for each in op.inputs if each.id not in self.tensors]:
            raise ValueError(f"op {position} reads %{undefined[0]}, which no earlier op writes")
        inputs = [self.tensors[each.id] for each in op.inputs]
        results = op.results
        outputs = [self._declare(each) for each in results]
        attrs = {each.name: _plain(each.value) for each in op.attrs if isinstance(each, _Attribute)}
        read = [name for names in inputs for name in names]
        if op.name in _FEEDS:
            self.graph.feeds[str(attrs["name"])] = outputs[0][0]
        elif op.name in _SINKS:
            self.graph.fetches += read
        elif op.name == "0.combine":
            self.tensors[results[0].id] = read
        elif op.name == "0.split":
            self.tensors |= {result.id: [name] for result, name in zip(results, read, strict=True)}
        elif op.name == "0.slice":
            self.tensors[results[0].id] = [read[attrs["index"]]]
        elif op.name in _PARAMETERS:
            words = (each for each in (*op.attrs, *attrs.values()) if isinstance(each, str))
            self.graph.parameters[outputs[0][0]] = str(attrs.get("parameter_name") or next(words, ""))
        elif op.name != _YIELD:
            self.graph.nodes.append(
                replace(_node(op.name, position, inputs, outputs, attrs), in_body=in_body)
            )


def _node(
    name: str, position: int, inputs: list[list[str]], outputs: list[list[str]], attrs: dict[str, Any]
) -> Node:
    name = name.removeprefix("1.")  # Ops of any other dialect keep their prefix, and so match no reference.
    legacy = legacy_of(name)
    known = catalogue().get(legacy.op)
    return Node(
        legacy.op,
        f"#{position} {name} {attrs.pop('struct_name', '')}".strip(),
        _by_slot(legacy.operands, inputs, "operand"),
        _by_slot(list(known.outputs) if known else [], outputs, "result"),
        {legacy.renamed.get(key, key): value for key, value in attrs.items()},
    )


def _by_slot(slots: list[str], tensors: list[list[str]], kind: str) -> dict[str, list[str]]:
    slots = slots + [f"{kind}_{place}" for place in range(len(slots), len(tensors))]
    return {slot: names for slot, names in zip(slots, tensors, strict=False) if names and slot != "_"}


def _types(tagged: _Tagged) -> Iterator[Type | None]:
    """None stands for what is no dense tensor."""
    if tagged.tag == "0.t_vec":
        for each in msgspec.convert(tagged.data, list[_Tagged]):
            yield from _types(each)
    elif tagged.tag == "0.t_dtensor":
        element, dims = msgspec.convert(tagged.data[:2], tuple[_Tagged, tuple[int, ...]])
        dtype = element.tag.removeprefix("0.t_")
        yield Type.recorded(_DTYPES.get(dtype, dtype), dims)
    else:
        yield None


def _plain(tagged: _Tagged) -> Any:
    if tagged.non_finite:
        return float(tagged.non_finite)
    if tagged.tag == "0.a_array":
        return [_plain(each) for each in msgspec.convert(tagged.data, list[_Tagged])]
    if tagged.tag == "1.a_dtype":
        return -1 if str(tagged.data).startswith("Undefined") else CODE_OF.get(tagged.data, tagged.data)
    if tagged.tag == "1.a_scalar":
        return tagged.data[1]
    return tagged.data

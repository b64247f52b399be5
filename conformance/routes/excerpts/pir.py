"""Cuts Paddle 3's .json."""

import functools
import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from conformance.models import pir
from conformance.models.graph import Type
from conformance.routes.excerpts.edges import Edges

_LIST = "0.t_vec"


def cut(path: Path, positions: Collection[int], edges: Edges, fetched: Sequence[str]) -> bytes:
    """The header stays, since its version says how Paddle reads the attributes."""
    file = _File.of(path)
    writer = _Writer(file, edges)
    for position in sorted(positions):
        writer.copy(file.ops[position])
    for column, tensor in enumerate(fetched):
        value, attrs = (
            writer.written[tensor],
            _attrs(name=("0.a_str", f"out_{column}"), col=("0.a_i32", column)),
        )
        writer.add("1.fetch", [value], [value["TT"]], attrs)
    block = {"#": "block_0", "args": [], "ops": writer.head + writer.ops}
    program = {"regions": [{"#": "region_0", "blocks": [block]}]}
    return json.dumps({"base_code": file.header, "program": program}, separators=(",", ":")).encode()


class _File:
    def __init__(self, content: bytes) -> None:
        model = json.loads(content)
        self.header, self.tensors = model["base_code"], pir.tensors_of(model)
        self.types = pir.parse(content).types
        self.tags: dict[int, Any] = {}
        """Each value's type, as the file spells it."""
        self.ops = list(self._in_order(model["program"]))

    @staticmethod
    @functools.lru_cache(1)
    def of(path: Path) -> "_File":
        return _File(path.read_bytes())

    def _in_order(self, parent: Any) -> Iterator[Any]:
        for block in (each for region in parent.get("regions", ()) for each in region["blocks"]):
            self.tags |= {each["#"]: each["TT"] for each in block.get("args", ())}
            for op in block["ops"]:
                results = op["O"] if isinstance(op["O"], list) else [op["O"]]
                self.tags |= {each["%"]: each.get("TT") for each in results}
                yield op
                yield from self._in_order(op)


class _Writer:
    """Lists are combined and split next to their ops, since a cut may pass through one."""

    def __init__(self, file: _File, edges: Edges) -> None:
        self._file, self._edges, self._ids = file, edges, itertools.count(max(file.tags) + 1)
        self.head: list[Any] = []
        self.ops: list[Any] = []
        self.written: dict[str, Any] = {}
        self._declared: dict[str, Any] = {}

    def copy(self, op: Any) -> None:
        operands = [{"%": each["%"] and self._operand(each["%"])["%"]} for each in op["I"]]
        self.ops.append({**op, "I": operands})
        for result in (each for each in op["O"] if self._file.tensors[each["%"]]):
            is_list = result["TT"]["#"] == _LIST
            values = self.add("0.split", [result], result["TT"]["D"]) if is_list else [result]
            self.written.update(zip(self._file.tensors[result["%"]], values, strict=True))

    def add(self, name: str, operands: Sequence[Any], tags: Sequence[Any], attrs: Any = ()) -> list[Any]:
        results = [{"%": next(self._ids), "TT": each} for each in tags]
        self.ops.append(
            {"#": name, "A": attrs, "I": [{"%": each["%"]} for each in operands], "O": results, "OA": []}
        )
        return results

    def _operand(self, number: int) -> Any:
        tag, tensors = self._file.tags[number], self._file.tensors[number]
        if tag["#"] != _LIST:
            return self._value(tensors[0], tag)
        values = list(map(self._value, tensors, tag["D"]))
        return self.add("0.combine", values, [{"#": _LIST, "D": [each["TT"] for each in values]}])[0]

    def _value(self, tensor: str, tag: Any) -> Any:
        if tensor in self.written:
            return self.written[tensor]
        recorded = self._file.types[tensor]
        if (name := self._edges.name_of(tensor, recorded)) not in self._declared:
            self._declared[name] = self._declare(name, recorded, tag)
        return self._declared[name]

    def _declare(self, name: str, recorded: Type, tag: Any) -> Any:
        element, _, *layout = tag["D"]
        dims = self._edges.dims_of(name)
        value = {"%": next(self._ids), "TT": {**tag, "D": [element, dims, *layout]}}
        if name in self._edges.parameters:
            self.head.append(
                {"#": "p", "A": [0, 1, 1, name], "DA": [], "O": value, "OA": [1, 0, 1], "QA": []}
            )
        else:
            attrs = _attrs(
                name=("0.a_str", name),
                shape=("1.a_intarray", dims),
                dtype=("1.a_dtype", recorded.dtype),
                place=("1.a_place", [0, 0, ""]),
            )
            self.head.append({"#": "1.data", "A": attrs, "I": [], "O": [value], "OA": []})
        return value


def _attrs(**tagged: tuple[str, Any]) -> list[Any]:
    return [{"AT": {"#": tag, "D": value}, "N": name} for name, (tag, value) in tagged.items()]

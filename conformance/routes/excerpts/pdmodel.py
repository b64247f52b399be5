"""Cuts Paddle 2's .pdmodel."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from conformance.models import pdmodel
from conformance.models.graph import Type
from conformance.routes.excerpts.edges import Edges


def cut(path: Path, positions: Collection[int], edges: Edges, fetched: Sequence[str]) -> bytes:
    """The versions stay, since they say how Paddle reads the ops."""
    from paddle.base.proto import framework_pb2 as proto

    whole, types = _read(path)
    ops = [op for block in whole.blocks for op in block.ops]
    recorded = {each.name: each for block in whole.blocks for each in block.vars}
    kept, variables, names = [], dict[str, Any](), dict[str, str]()

    def read(tensor: str) -> str:
        if tensor in names:
            return names[tensor]
        name = edges.name_of(tensor, types[tensor])
        variables[name] = variable = proto.VarDesc(name=name, type=recorded[tensor].type)
        variable.persistable = variable.is_parameter = name in edges.parameters
        variable.need_check_feed = name in edges.feeds
        variable.type.dense_tensor.tensor.dims[:] = edges.dims_of(name)
        return name

    for position in sorted(positions):
        kept.append(op := proto.OpDesc())
        op.CopyFrom(ops[position])
        given: dict[str, str] = {}
        for tensors in (*(each.arguments for each in op.inputs), *(each.vars_name for each in op.attrs)):
            given |= dict(zip(tensors, renamed := list(map(read, tensors)), strict=True))
            tensors[:] = renamed
        for attribute in (each for each in op.attrs if each.var_name):
            attribute.var_name = read(attribute.var_name)
        for slot in op.outputs:
            # An op that works in place still does.
            names |= {each: given.get(each, each) for each in slot.arguments}
            variables |= {each: recorded[each] for each in slot.arguments if names[each] == each in recorded}
            slot.arguments[:] = [names[each] for each in slot.arguments]

    def end(kind: str, column: int, source: str, target: str) -> Any:
        return proto.OpDesc(
            type=kind,
            inputs=[{"parameter": "X", "arguments": [source]}],
            outputs=[{"parameter": "Out", "arguments": [target]}],
            attrs=[{"name": "col", "type": proto.INT, "i": column}],
        )

    feeds = [end("feed", column, "feed", name) for column, name in enumerate(edges.feeds)]
    fetches = [end("fetch", column, names[tensor], "fetch") for column, tensor in enumerate(fetched)]
    for name, kind in {"feed": proto.VarType.FEED_MINIBATCH, "fetch": proto.VarType.FETCH_LIST}.items():
        variables[name] = proto.VarDesc(name=name, type={"type": kind}, persistable=True)
    block = proto.BlockDesc(idx=0, parent_idx=-1, vars=variables.values(), ops=[*feeds, *kept, *fetches])
    program = proto.ProgramDesc(blocks=[block], version=whole.version, op_version_map=whole.op_version_map)
    return bytes(program.SerializeToString())


@functools.lru_cache(1)
def _read(path: Path) -> tuple[Any, dict[str, Type]]:
    from paddle.base.proto import framework_pb2

    content = path.read_bytes()
    return framework_pb2.ProgramDesc.FromString(content), pdmodel.parse(content).types

"""Ops that the catalogue holds under another name."""

from collections.abc import Container
from dataclasses import replace

from conformance.models.graph import Graph, Node
from conformance.ops import records
from conformance.planning.record import Record


def checked_as() -> dict[str, Record]:
    return {name: record for record in records().values() for name in record.synonyms}


def resolved(graph: Graph) -> Graph:
    used, known = graph.used(), checked_as()
    return replace(
        graph,
        nodes=[_resolved(node, known[node.op], used) if node.op in known else node for node in graph.nodes],
    )


def _resolved(node: Node, record: Record, used: Container[str]) -> Node:
    """The label stays, so that a result still names the op that the file has."""
    outputs, attrs = dict(node.outputs), record.synonyms[node.op](dict(node.attrs))
    out = outputs.pop("Out" if "Out" in outputs else "result_0", [])
    if attrs is None or not out or any(name in used for names in outputs.values() for name in names):
        return node
    return replace(node, op=record.op, outputs={"Out": out}, attrs=attrs)

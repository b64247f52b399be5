"""Ops that the catalogue holds under another name."""

from collections.abc import Container
from dataclasses import replace

from conformance.models.graph import Graph, Node

CHECKED_AS = {"swish": "silu", "max_pool2d_with_index": "pool2d"}


def resolved(graph: Graph) -> Graph:
    used = graph.used()
    return replace(graph, nodes=[_resolved(node, used) for node in graph.nodes])


def _resolved(node: Node, used: Container[str]) -> Node:
    """The label stays, so that a result still names the op that the file has."""
    if node.op not in CHECKED_AS:
        return node
    outputs, attrs = dict(node.outputs), dict(node.attrs)
    out = outputs.pop("Out" if "Out" in outputs else "result_0", [])
    if not out or any(name in used for names in outputs.values() for name in names):
        return node
    if node.op == "max_pool2d_with_index":
        attrs = {"ksize" if name == "kernel_size" else name: value for name, value in attrs.items()}
        attrs["pooling_type"] = "max"
    elif attrs.pop("beta", 1) != 1:
        return node
    return replace(node, op=CHECKED_AS[node.op], outputs={"Out": out}, attrs=attrs)

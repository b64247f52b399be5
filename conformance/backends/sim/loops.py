"""A loop that walks along one axis, as a single node. Its steps one by one would be slow on a long axis."""

from collections.abc import Sequence
from dataclasses import replace

from conformance.backends.sim.graph import Graph, Node, Tensor
from conformance.backends.sim.layers import NotModelled

PARTS = ("TRIPLIMIT", "ITERATOR", "RECURRENCE", "LOOPOUTPUT")


def folded(graph: Graph) -> Graph:
    """Each loop output must be an iterator's slices, or their running sum."""
    producers = {tensor: node for node in graph.nodes for tensor in node.outputs}
    limits = [node.inputs[0] for node in graph.nodes if node.kind == "TRIPLIMIT"]

    def sources(tensors: Sequence[Tensor | None]) -> dict[str, Node]:
        return {producers[each].kind: producers[each] for each in tensors if each in producers}

    def as_scan(output: Node) -> Node:
        body, length = [*output.inputs, None][:2]
        found, start = sources([body]), None
        if (step := found.get("ELEMENTWISE")) and step.settings["op"] == "SUM":
            found = sources(step.inputs)
            if (carried := found.pop("RECURRENCE", None)) and carried.inputs[1:] == (body,):
                start = carried.inputs[0]
        iterator = found.get("ITERATOR")
        if not iterator or (step and not start) or not length or length not in limits:
            raise NotModelled(f"a loop that is no running sum along an axis, as at {output.name}")
        settings = {
            "along": iterator.settings["axis"],
            "reverse": iterator.settings["reverse"],
            **output.settings,
        }
        return Node("SCAN", output.name, (iterator.inputs[0], length, start), output.outputs, settings)

    scans = [as_scan(node) for node in graph.nodes if node.kind == "LOOPOUTPUT"]
    return replace(graph, nodes=[*(node for node in graph.nodes if node.kind not in PARTS), *scans])

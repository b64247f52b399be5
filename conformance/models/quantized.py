"""Finds the products that TensorRT fuses with their Q/DQ into INT8 kernels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from conformance.models.graph import Graph, Node
from conformance.models.meaning import meaningful
from reference.catalogue import catalogue

QUANTIZE, DEQUANTIZE = "quantize_linear", "dequantize_linear"


def with_fusions(graph: Graph) -> Graph:
    """Each follows the plain op, which is still checked, and takes over its output."""
    return replace(graph, nodes=list(_nodes(graph)))


def _nodes(graph: Graph) -> Iterator[Node]:
    writers: dict[str, Node] = {}
    for node in graph.nodes:
        node = _with_levels(node)
        yield node
        if fused := _fused(node, writers):
            yield fused
        writers |= {name: node for names in node.outputs.values() for name in names}


def _with_levels(node: Node) -> Node:
    """Paddle 2 gives only the number of bits."""
    if node.op not in (QUANTIZE, DEQUANTIZE) or "qmax" in node.attrs:
        return node
    half = 2 ** (min(max(int(node.attrs.get("bit_length", 8)), 1), 16) - 1)
    return replace(node, attrs={**node.attrs, "qmin": -half, "qmax": half - 1})


def _fused(node: Node, writers: Mapping[str, Node]) -> Node | None:
    plain, fused = catalogue().get(node.op), catalogue().get(f"quantized_{node.op.removesuffix('_v2')}")
    if not (plain and fused and node.inputs.keys() == set(fused.inputs[:2])):
        return None
    left, right = (writers.get(node.inputs[slot][0]) for slot in fused.inputs[:2])
    if not (left and right and left.op == right.op == DEQUANTIZE):
        return None
    first = writers.get(left.inputs["X"][0])
    if not first or first.op != QUANTIZE or first.inputs["Scale"] != left.inputs["Scale"]:
        return None
    defaults = plain.with_defaults({})
    attrs = {
        name: each
        for name, each in meaningful(plain, node).items()
        if name in fused.attributes or each != defaults.get(name)
    }
    steps = first, left, right
    if attrs.keys() - fused.attributes.keys() or any(each.attrs.get("only_observer") for each in steps):
        return None
    if len({each.attrs["qmax"] for each in steps}) > 1 or first.attrs.get("quant_axis") != -1:
        return None
    # The dequantised weights lie on their grid, so that quantising them again gives the file's levels.
    operands = first.inputs["X"], right.outputs["Y"], first.inputs["Scale"], right.inputs["Scale"]
    attrs |= {"qmax": first.attrs["qmax"], "round_type": first.attrs.get("round_type", 0)}
    inputs = dict(zip(fused.inputs, operands, strict=False))
    return replace(node, op=fused.name, inputs=inputs, attrs=attrs, fused=tuple(each.label for each in steps))

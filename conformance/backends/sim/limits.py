"""What TensorRT 8.5 and 8.6 refuse to build and TensorRT-RTX accepts, from their headers and the GPU."""

from collections.abc import Callable, Iterator

from conformance.backends.base import Refused
from conformance.backends.sim.graph import Graph, Node, Tensor
from conformance.backends.sim.layers.ranking import MAX_K
from reference.dtypes import is_float


def enforce(graph: Graph) -> None:
    for node in graph.nodes:
        if node.kind in _LIMITS and (data := node.inputs[0]):
            for broken in _LIMITS[node.kind](node, data):
                raise Refused("TensorRT", f"TensorRT 8 would refuse {node.name}: {broken}")


def _scale(node: Node, data: Tensor) -> Iterator[str]:
    if len(data.dims) < 3:
        yield f"Scale needs rank 3 or more, not {len(data.dims)}"
    if not is_float(data.dtype):
        yield f"Scale takes no {data.dtype}"


def _top_k(node: Node, data: Tensor) -> Iterator[str]:
    rank, axis = len(data.dims), node.settings["axes"].bit_length() - 1
    if rank < 2:
        yield f"TopK needs rank 2 or more, not {rank}"
    if axis < rank - 4:
        yield f"TopK works on the last four axes, not on axis {axis} of rank {rank}"
    if len(node.inputs) == 1 and node.settings["k"] > MAX_K:
        yield f"TopK takes no k above {MAX_K}"


def _slice(node: Node, data: Tensor) -> Iterator[str]:
    fill = node.inputs[4] if len(node.inputs) > 4 else None
    if fill and is_float(fill.dtype) != is_float(data.dtype):
        yield f"Slice takes no {fill.dtype} fill for {data.dtype} data"


def _padding(node: Node, data: Tensor) -> Iterator[str]:
    if len(node.settings["pre_padding_nd"]) != 2:
        yield "Padding works on the last two axes only"
    if len(data.dims) < 4:
        yield f"Padding needs rank 4 or more, not {len(data.dims)}"


def _gather(node: Node, data: Tensor) -> Iterator[str]:
    if node.outputs[0].feeds_shape and node.settings["mode"] != "DEFAULT":
        yield "Gather gives a shape tensor only in DEFAULT mode"


def _activation(node: Node, data: Tensor) -> Iterator[str]:
    if not is_float(data.dtype):
        yield f"Activation takes no {data.dtype}"


def _unary(node: Node, data: Tensor) -> Iterator[str]:
    if not is_float(data.dtype) and node.settings["op"] not in ("NOT", "SIGN", "ABS"):
        yield f"Unary {node.settings['op']} takes no {data.dtype}"


def _elementwise(node: Node, data: Tensor) -> Iterator[str]:
    if not is_float(data.dtype) and node.settings["op"] == "POW":
        yield f"ElementWise POW takes no {data.dtype}"


def _convolution(node: Node, data: Tensor) -> Iterator[str]:
    if data.dims[-1 - len(node.settings["kernel_size_nd"])] == -1:
        yield "a layer with filters needs its input's channels at build time"


def _resize(node: Node, data: Tensor) -> Iterator[str]:
    outer = zip(data.dims[:-3], node.outputs[0].dims, strict=False)
    if node.settings["resize_mode"] == "LINEAR" and any(len({*sizes} - {-1}) > 1 for sizes in outer):
        yield "Resize is LINEAR on the last three axes only"


def _grid_sample(node: Node, data: Tensor) -> Iterator[str]:
    if len(data.dims) != 4:
        yield f"GridSample needs rank 4, not {len(data.dims)}"


_LIMITS: dict[str, Callable[[Node, Tensor], Iterator[str]]] = {
    "CONVOLUTION": _convolution,
    "DECONVOLUTION": _convolution,
    "RESIZE": _resize,
    "GRIDSAMPLE": _grid_sample,
    "SCALE": _scale,
    "TOPK": _top_k,
    "SLICE": _slice,
    "PADDING": _padding,
    "GATHER": _gather,
    "ACTIVATION": _activation,
    "UNARY": _unary,
    "ELEMENTWISE": _elementwise,
}

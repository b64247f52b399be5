"""Small graphs: quantize_linear and dequantize_linear on both operands of a product, and maybe on its result.

TensorRT fuses each into one INT8 or FP8 kernel. The second operand may have a scale for each output channel.
"""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dot_products import dot_slack, step_roundoff, underflow
from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined
from reference.ops.conv2d import conv2d
from reference.ops.matmul import matmul_v2
from reference.quantizing import Grid, grid_of

_CONV_SLOTS = ("Input", "Filter", "InputScale", "FilterScale", "OutputScale")
_MATMUL_SLOTS = ("X", "Y", "XScale", "YScale", "OutScale")
_FP32_INTEGERS = 2**24


@dataclass(frozen=True)
class _Graph:
    product: Callable[[Array, Array], Array]
    count: int
    """Of the terms of each sum."""
    operands: Sequence[tuple[Array, Grid]]
    output_grid: Grid | None

    @functools.cached_property
    def sums(self) -> Array:
        """Each is an integer, the sum of the levels' products, times the two steps."""
        left, right = (grid.snapped(x) for x, grid in self.operands)
        return self.product(left, right).astype(self.operands[0][0].dtype)

    @property
    def result(self) -> Array:
        return self.output_grid.snapped(self.sums).astype(self.sums.dtype) if self.output_grid else self.sums

    def slack(self) -> Array:
        """An integer sum is exact. If both steps are powers of 2 so is all else, while fp32 holds the sum.

        Otherwise each step and each dequantised operand is rounded. Paddle then sums floats, and so may
        TensorRT where it has no kernel. An operand next to a tie may be a level off.
        """
        dtype, sizes, widest = self.sums.dtype, [], []
        for x, grid in self.operands:
            low, high = grid.right_levels(x)
            sizes.append(abs(grid.snapped(x)) + underflow(dtype))
            widest.append(sizes[-1] + (high - low) * grid.step)
        total = self.product(*sizes)
        is_in_doubt = not all(map(np.array_equal, sizes, widest))
        doubt = abs(self.product(*widest) - total) if is_in_doubt else 0
        slack = dot_slack(total, self.sums, self.count) + 4 * step_roundoff(dtype) * total + doubt
        if dtype != np.float32 or not all(
            grid.is_exact.all() and not grid.is_fp8 for _, grid in self.operands
        ):
            return np.asarray(slack)
        levels = self.product(*(abs(grid.levels(x)) for x, grid in self.operands))
        return np.asarray(np.where(levels <= _FP32_INTEGERS, 0, slack))


def _graph(
    product: Callable[[Array, Array], Array],
    count: int,
    axis: int,
    tensors: Sequence[Any],
    a: Mapping[str, Any],
) -> _Graph:
    """`axis` is that of the output channels in the second operand."""
    x, y, x_scale, y_scale, output_scale = tensors
    if any(each is not None and each.dtype != x.dtype for each in tensors):
        raise InvalidInput(f"the operands and the scales must all be {x.dtype}")
    grid = functools.partial(grid_of, qmax=a["qmax"], round_type=a["round_type"])
    operands = (x, grid(x, x_scale, -1)), (y, grid(y, y_scale, axis if y_scale.size > 1 else -1))
    if np.isnan(x).any() or np.isnan(y).any():
        raise Undefined("NaN has no level")
    return _Graph(product, count, operands, None if output_scale is None else grid(x, output_scale, -1))


def _convolution(tensors: Sequence[Any], a: Mapping[str, Any]) -> _Graph:
    geometry = {name: a[name] for name in ("strides", "paddings", "dilations", "groups", "data_format")}
    return _graph(functools.partial(conv2d, **geometry), math.prod(tensors[1].shape[1:]), 0, tensors, a)


def _matrix_product(tensors: Sequence[Any], a: Mapping[str, Any]) -> _Graph:
    x, y, _, y_scale, _ = tensors
    if min(x.ndim, y.ndim) < 2 or (y_scale.size > 1 and y.ndim > 2):
        raise InvalidInput("X and Y must hold matrices, and Y only one if each column has a scale")
    product = functools.partial(matmul_v2, trans_y=a["trans_y"])
    return _graph(product, x.shape[-1], 0 if a["trans_y"] else 1, tensors, a)


def _rule(make: Callable[..., _Graph], slots: Sequence[str], outcome: Outcome) -> Iterator[Close]:
    """A quantised output must be a level that some right sum gives, with dequantize_linear's bound."""
    ((name, got),) = outcome.got.items()
    with np.errstate(all="ignore"):
        graph = make([outcome.inputs.get(slot) for slot in slots], outcome.attrs)
        slack = graph.slack()
        if not (grid := graph.output_grid):
            return arithmetic(outcome, ulps=1, slack=slack)
        low, high = grid.right_levels(graph.sums, slack + (slack > 0) * np.spacing(abs(graph.sums)))
        also = [((each * grid.step).astype(got.dtype), None) for each in grid.between(low, high)]
    return iter([Close(name, got, outcome.want[name], ulps=2, zeros_tie=True, also=also)])


_CONV: dict[str, Any] = {
    "inputs": _CONV_SLOTS,
    "outputs": ("Output",),
    "weight_inputs": _CONV_SLOTS[1:],
    "dtypes": ("float32", "float16"),
    "rule": functools.partial(_rule, _convolution, _CONV_SLOTS),
}


@operator("quantized_depthwise_conv2d", **_CONV)
@operator(**_CONV)
def quantized_conv2d(
    x: Array,
    weights: Array,
    x_scale: Array,
    weights_scale: Array,
    output_scale: Array | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    qmax: int = 127,
    round_type: int = 0,
) -> Array:
    attrs: dict[str, Any] = {
        "strides": strides,
        "paddings": paddings,
        "dilations": dilations,
        "groups": groups,
    }
    attrs |= {"data_format": data_format, "qmax": qmax, "round_type": round_type}
    return _convolution([x, weights, x_scale, weights_scale, output_scale], attrs).result


@operator(
    inputs=_MATMUL_SLOTS,
    weight_inputs=_MATMUL_SLOTS[2:],
    dtypes=("float32", "float16"),
    rule=functools.partial(_rule, _matrix_product, _MATMUL_SLOTS),
)
def quantized_matmul(
    x: Array,
    y: Array,
    x_scale: Array,
    y_scale: Array,
    output_scale: Array | None = None,
    *,
    trans_y: bool = False,
    qmax: int = 127,
    round_type: int = 0,
) -> Array:
    attrs = {"trans_y": trans_y, "qmax": qmax, "round_type": round_type}
    return _matrix_product([x, y, x_scale, y_scale, output_scale], attrs).result

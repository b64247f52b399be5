"""Which ops Paddle's trt_op_marker_pass keeps from their converters. The pass is C++, and in GPU builds only.

It holds the conditions that a valid op of the catalogue can fail, for TensorRT 8.6 and later.
"""

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

COMMIT = "da82cd05"
"""Of PaddlePaddle/Paddle."""


class Op:
    def __init__(self, op: Any) -> None:
        self._op, self.attrs = op, SimpleNamespace(**op.attrs())

    @property
    def shape(self) -> list[int]:
        return list(self.operand(0).shape)

    @property
    def dtype(self) -> str:
        return str(self.operand(0).dtype.name.lower())

    def operand(self, operand: int) -> Any:
        return self._op.operand_source(operand)

    def listed(self, operand: int) -> Any:
        return self.operand(operand).get_defining_op().operands_source()

    def has(self, operand: int) -> bool:
        return bool(self.operand(operand).initialized())

    def constant(self, operand: int) -> Any:
        source = self.operand(operand).get_defining_op()
        return source.attrs()["value"] if source.name() in ("pd_op.full", "pd_op.full_int_array") else None


def _window_overhangs(op: Op) -> bool:
    a = op.attrs
    axes = zip(op.shape[2:], op.constant(1), a.paddings, a.strides, strict=True)
    is_plain = not (a.adaptive or a.global_pooling or a.ceil_mode or a.padding_algorithm == "SAME")
    return is_plain and any(0 < size < width - 2 * pad and stride > 1 for size, width, pad, stride in axes)


def _pads_fill_a_window(op: Op) -> bool:
    is_exclusive = op.attrs.pooling_type == "avg" and op.attrs.exclusive and not op.attrs.global_pooling
    return is_exclusive and any(
        width <= pad for width, pad in zip(op.constant(1), op.attrs.paddings, strict=True)
    )


def _squeezes_no_known_one(op: Op) -> bool:
    axes = op.constant(1)
    return any((op.shape or [0])[axis] != 1 for axis in axes) if axes else 1 not in op.shape or -1 in op.shape


def _run_time(*operands: int) -> Callable[[Op], bool]:
    return lambda op: any(op.constant(each) is None for each in operands)


_DECLINED: Mapping[str, Mapping[str, Callable[[Op], object]]] = {
    "min max mean sum": {"fp16 or bool": lambda op: op.dtype in ("float16", "bool")},
    "pow elementwise_pow": {"int32": lambda op: op.dtype == "int32"},
    "multiply subtract divide minimum maximum floor_divide remainder scale "
    "less_than less_equal less_equal_ greater_than greater_equal greater_equal_": {
        "bool": lambda op: op.dtype == "bool"
    },
    "any all bitwise_and bitwise_or "
    "logical_not logical_not_ logical_and logical_or logical_or_ logical_xor": {
        "numbers": lambda op: op.dtype != "bool"
    },
    "pool2d": {
        "a window that is given at run time": _run_time(1),
        "four paddings": lambda op: len(op.attrs.paddings) > 2,
        "NHWC": lambda op: op.attrs.data_format == "NHWC",
        "a padding as wide as the window": _pads_fill_a_window,
        "a window that is wider than the image": _window_overhangs,
    },
    "conv2d_transpose depthwise_conv2d_transpose": {"dilations": lambda op: max(op.attrs.dilations) > 1},
    "transpose": {"a negative axis": lambda op: min(op.attrs.perm, default=0) < 0},
    "gather": {"an axis that is given at run time": _run_time(2)},
    "unsqueeze": {
        "axes that are given at run time": _run_time(1),
        "axis 0 of a static shape": lambda op: -1 not in op.shape and 0 in op.constant(1),
    },
    "squeeze": {
        "axes that are given at run time": _run_time(1),
        "an axis that is not known to be 1": _squeezes_no_known_one,
    },
    "cast": {"this target": lambda op: op.attrs.dtype.name in ("BFLOAT16", "INT8", "UINT8", "INT16")},
    "pad": {
        "a value other than 0": lambda op: op.constant(1),
        "a rank below 2": lambda op: len(op.shape) < 2,
        "padding before the last two axes": lambda op: any(op.attrs.paddings[:-4]),
    },
    "split": {
        "a dynamic axis": lambda op: op.constant(2) is not None and op.shape[int(op.constant(2))] == -1
    },
    "argmax argmin": {
        "an axis that is given at run time": _run_time(1),
        "integers": lambda op: "float" not in op.dtype,
        "axis 0, or none": lambda op: op.constant(1) == 0 or op.attrs.flatten,
    },
    "bilinear_interp": {
        "sizes that do not come from a shape": lambda op: op.has(2),
        "a scale that is given at run time": lambda op: op.has(3),
    },
    "nearest_interp": {
        "a size or scale in one tensor": lambda op: (
            not (op.has(2) or min(op.attrs.out_h, op.attrs.out_w) > 0 or len(op.attrs.scale) > 1)
        )
    },
    "clip": {"a 0-D input": lambda op: not op.shape},
    "strided_slice": {"bounds that are given at run time": _run_time(1, 2, 3)},
    "topk": {"a k that is given at run time": _run_time(1), "sorted=False": lambda op: not op.attrs.sorted},
    "cumsum": {"an axis that is given at run time": _run_time(1)},
    "conv3d": {"six paddings": lambda op: len(op.attrs.paddings) > 3},
    "conv3d_transpose": {
        "six paddings": lambda op: len(op.attrs.paddings) > 3,
        "dilations": lambda op: max(op.attrs.dilations) > 1,
    },
    "group_norm": {"NHWC": lambda op: op.attrs.data_format != "NCHW"},
    "instance_norm": {
        "a rank other than 4": lambda op: len(op.shape) != 4,
        "a missing scale or bias": lambda op: not (op.has(1) and op.has(2)),
    },
    "affine_channel": {"a matrix": lambda op: len(op.shape) == 2},
    "fused_bias_dropout_residual_layer_norm": {"a dropout rate": lambda op: op.attrs.dropout_rate},
    "grid_sample": {"a volume": lambda op: len(op.shape) != 4},
    "linear_interp": {
        "a size or scale in one tensor": lambda op: (
            not op.has(2) and (op.has(3) or not (op.attrs.scale or op.attrs.out_w > 0))
        )
    },
    "full_with_tensor": {"this dtype": lambda op: op.attrs.dtype.name not in ("INT32", "INT64", "FLOAT32")},
    "full_batch_size_like": {"an input that is not fp32": lambda op: op.dtype != "float32"},
    "set_value set_value_": {
        "bounds that are given at run time": _run_time(1, 2, 3),
        "other than one axis": lambda op: len(op.attrs.axes) != 1,
        "other than one float": lambda op: list(map(type, op.attrs.values)) != [float],
    },
    "set_value_with_tensor set_value_with_tensor_": {
        "bounds that are given at run time": _run_time(2, 3, 4),
        "other than one axis": lambda op: len(op.attrs.axes) != 1,
        "values that are not fp32": lambda op: op.operand(1).dtype.name != "FLOAT32",
    },
    "index_put": {
        "more than one value": lambda op: math.prod(op.operand(2).shape) != 1,
        "indices that are not bool": lambda op: any(each.dtype.name != "BOOL" for each in op.listed(1)),
    },
    "einsum": {"an ellipsis": lambda op: "..." in op.attrs.equation},
    "p_norm": {
        "all but the 2-norm of axis -1": lambda op: (
            op.attrs.asvector or (op.attrs.porder, op.attrs.axis) != (2, -1)
        )
    },
    "add_ cast_ elu_ remainder_ sqrt_ squeeze_": {"the in-place form": lambda op: True},
}
_BY_NAME = {f"pd_op.{name}": tests for names, tests in _DECLINED.items() for name in names.split()}


def why_declined(op: Any) -> str:
    """Nothing for an op that the table does not know, such as one with a new converter."""
    for what, applies in _BY_NAME.get(op.name(), {}).items():
        if applies(Op(op)):
            return f"Paddle's marker pass, as of {COMMIT}, keeps {op.name()} from TensorRT for {what}"
    return ""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.cases.case import MIXED
from conformance.ops.rearranging import FILLS, ZERO_QUIRK, is_negative_zero
from conformance.planning.calls import Operand, paddle
from conformance.planning.record import (
    DTYPE,
    SHAPE_MODE,
    WITH_AN_AXIS,
    Factor,
    Input,
    Record,
    Row,
    example,
    values,
)
from conformance.planning.rows import at_opt
from conformance.planning.sizes import LONGEST, POINTS, Size, at
from reference.dtypes import CODE_OF, DTYPE_CODES, FLOATS

_OPS, _PLACE = paddle._C_ops, paddle.CPUPlace()
_OWN_DTYPE = {"dtype": lambda row: CODE_OF[row[DTYPE]]}
_STATIC = ("static",)
"""No input has an axis that could vary."""
_FILLS: Factor = {**FILLS, "fill1": 1.0, "fill_wide": -(2.0**40) - 1}
_EPSILON = {"value": {"fill_tiny": 1e-12}}
_ZERO = {ZERO_QUIRK: lambda a, *tensors: is_negative_zero(a.value)}
_TARGETS: Factor = {
    "": lambda row: {"dtype": CODE_OF[row[DTYPE]]},
    **{f"to_{each}": {"dtype": CODE_OF[each]} for each in ("float32", "float16", "int32", "int64", "bool")},
}
_MAX_LISTED = 4200
"""Each result holds its attributes."""


def _typed(call: Callable[..., Any]) -> Callable[..., Any]:
    """The call also gets the name of the dtype, if that has one."""
    return lambda a, *operands: call(a, DTYPE_CODES[a.dtype], *operands) if a.dtype in DTYPE_CODES else None


def _full(a: Any, dtype: str) -> Any:
    """Beside a tensor of sizes, the API would round a plain number to float32."""
    has_tensors = isinstance(a.shape, Operand) or any(isinstance(each, Operand) for each in a.shape)
    is_rounded = has_tensors and not isinstance(a.value, Operand) and dtype not in FLOATS[:3]
    return paddle.full(a.shape, paddle.full([1], a.value, dtype) if is_rounded else a.value, dtype)


def _full_like(a: Any, x: Any) -> Any:
    return paddle.full_like(x, a.value, DTYPE_CODES.get(a.dtype)) if a.dtype in (-1, *DTYPE_CODES) else None


def _assign_value(a: Any, dtype: str) -> Any:
    """What paddle.assign makes of an array. What that cannot be given gets the op's other form."""
    if len(a.values) > math.prod(a.shape) and min(a.shape, default=0) >= 0:
        return None
    given = a.shape, getattr(paddle, dtype), a.values, _PLACE
    if dtype in ("float16", "bfloat16") or len(a.values) < math.prod(a.shape):
        return _OPS.assign_value(*given)
    return _OPS.assign_value_(paddle.zeros(a.shape, dtype), *given)


def _is_portable(row: Row) -> bool:
    return row.labels["to"] not in ("to_int64", *["to_bool"] * (row[SHAPE_MODE] == "implicit"))


def _any_like_inputs(row: Row) -> dict[str, Any]:
    row.require(not (row["value as"] and row[SHAPE_MODE] == "implicit"))  # It has no batch axis.
    if row.labels[DTYPE] == MIXED and 65504 < abs(row["value"]) < math.inf:
        row.require(row.labels["to"] and not row["value as"])  # With its inputs in fp16, it would be invalid.
    return {"X": row.shape}


def _batch_like_inputs(row: Row) -> dict[str, Any]:
    """Implicit batch has one way to place the axis."""
    row.require(row[SHAPE_MODE] != "implicit" or not (row["input_dim_idx"] or row["output_dim_idx"]))
    return {"Input": row.shape}


def _listed(*specials: float, scale: float = 1) -> Callable[[Row], list[float]]:
    """As many numbers as the shape has room for: these first, and then distinct ones."""

    def numbers(row: Row) -> list[float]:
        row.require((count := math.prod(_thinned(row))) <= _MAX_LISTED)
        distinct = [(place + 1) * (-1) ** place * scale for place in range(count)]
        if row[DTYPE] in ("bool", "int8"):
            distinct = [place % 7 // 2 * scale for place in range(count)]
        return [*specials, *distinct][:count]

    return numbers


def _thinned(row: Row) -> list[int]:
    shape = at_opt(row.shape)
    return [size if size > 2048 or max(shape) <= 2048 else 1 for size in shape]


def _end(row: Row) -> Size | float:
    """So many steps from the start: `_reach` has a factor for the row's length, and a number to add."""
    start, step, (length,) = row["start"], row["step"], row.shape
    ends = []
    for point in POINTS if row["end as"] else ["opt"]:
        first, stride = (each if isinstance(each, float) else at(each, point) for each in (start, step))
        ends.append(first + stride * (row["_reach"][0] * at(length, point) + row["_reach"][1]))
    if not row["end as"]:
        return round(float(ends[0]), 2) if row.labels["step"] == "tenth" else round(ends[0] * 8) / 8
    low, opt, high = sorted(map(math.ceil, ends[:3]))
    return low, opt, high


def _is_countable(row: Row) -> bool:
    """In integers, where a bound comes at run time."""
    bounds = {"start": row["start"], "end": _end(row), "step": row["step"]}
    given = [
        abs(at(each, point))
        for name, each in bounds.items()
        if row[f"{name} as"] and not isinstance(each, float)
        for point in POINTS
    ]
    exact = {"float16": 2**11, "bfloat16": 2**8, "float32": 2**24}.get(row[DTYPE], math.inf)
    return not given or (max(given) <= exact and row.labels["step"] != "tenth")


RECORDS = [
    Record(
        "fill_constant",
        _typed(_full),
        saved_as={"full": "", "full_with_tensor": "ValueTensor ShapeTensor"},
        factors={"value": _FILLS},
        unpaired=_EPSILON,
        geometry=["value", "value as", DTYPE],  # The attribute and the tensor are converted apart.
        attrs={"shape": lambda row: row.shape, **_OWN_DTYPE},
        tensors={"ValueTensor": "value", "ShapeTensor": "shape", "ShapeTensorList": "shape"},
        shape_modes=_STATIC,
        models={"model": example("fill0", [1, 4, 64, 64])},
        examples={
            "tensors_alone": example(
                shape=[], value=0.0, ShapeTensor=values(2, (1, 3, 4)), ValueTensor=Input([1], values=[2.5])
            ),
            "list_alone": example(shape=[], ShapeTensorList=[values(2), values((1, 3, 4))]),
            "tensor_beats_list": example("shape_list", ShapeTensor=values(2, (1, 3, 4))),
            "whole_value": example("int32", ValueTensor=Input([], "int32", values=[2**24 + 1])),
            "mask": example("mixed", value=float(np.finfo(np.float32).min)),
        },
        invalid={
            "negative_size": example(shape=[2, -1]),
            "negative_at_run_time": example("min", ShapeTensor=values((-2, 2, 3))),
            "two_values": example(ValueTensor=[2]),
            "unknown_dtype": example(dtype=99),
        },
        quirks=_ZERO,
    ),
    Record(
        "fill_any_like",
        _full_like,
        saved_as={"full_like": "X ValueTensor"},
        factors={
            "to": {**_TARGETS, "": {"dtype": -1}},
            "value": {**_FILLS, "": 0.75, "fill_negative": -2.75},
        },
        unpaired=_EPSILON,
        tensors={"ValueTensor": "value"},
        inputs=_any_like_inputs,
        unread=("X",),
        portable=_is_portable,
        data=("distinct", "nonfinite"),
        models={"model": example("fill1", [1, 300, 256])},
        examples={"tensor_alone": example("fill0", ValueTensor=Input([1], values=[2.5]))},
        invalid={
            "beyond_fp16": example("to_float16", value=1e5),
            "beyond_int32": example("to_int32", value=3e9),
            "two_values": example(ValueTensor=[2]),
        },
        quirks=_ZERO,
    ),
    Record(
        "fill_constant_batch_size_like",
        _typed(
            lambda a, dtype, x: _OPS.full_batch_size_like(
                x, a.shape, getattr(paddle, dtype), a.value, a.input_dim_idx, a.output_dim_idx, _PLACE
            )
        ),
        saved_as={"full_batch_size_like": "Input"},
        factors={
            "to": _TARGETS,
            "value": {
                label: _FILLS[label]
                for label in ("", "fill0", "fill1", "fill_tenth", "fill_neginf", "fill_large")
            },
            "sizes": {
                "": {"shape": [1, 4, 2]},
                "open": lambda row: {
                    "shape": [-1 if row["output_dim_idx"] == at else at + 2 for at in range(4)]
                },
                "vector": {"shape": [6]},
            },
            "input_dim_idx": {"": 0, "from1": 1, "from_last": lambda row: row.rank - 1},
            "output_dim_idx": {"": 0, "into1": 1, "into2": 2},
        },
        unpaired=_EPSILON,
        inputs=_batch_like_inputs,
        ranks=WITH_AN_AXIS,
        unread=("Input",),
        portable=_is_portable,
        data=("distinct", "nonfinite"),
        models={"model": example("open fill0", [4, 25, 96], shape=[-1, 256])},
        invalid={
            "input_axis_negative": example(input_dim_idx=-1),
            "input_axis_above": example(input_dim_idx=3),
            "output_axis_above": example(output_dim_idx=3),
            "negative_size": example(shape=[2, -1]),
            "beyond_int32": example("to_int32", value=3e9),
        },
        quirks={
            "it has no kernel for fp16": lambda a, x: a.dtype == CODE_OF["float16"],
            "an empty output gets the shape of the input": lambda a, x: (
                0 in a.shape or not x.shape[a.input_dim_idx]
            ),
            **_ZERO,
        },
    ),
    Record(
        "assign_value",
        _typed(_assign_value),
        saved_as={"assign_value": "", "assign_value_": "_"},
        factors={
            "values": {
                "": _listed(),
                "fractions": _listed(-2.75, 0.1, 2049.0, scale=0.5),
                "large": _listed(2.0**24 + 3, -(2.0**31), 2.0**31 - 1),
                "wide": _listed(-(2.0**40) - 1, 2.0**31),
                "special": _listed(-math.inf, math.inf, 1e-7, 1e-30),
                "nan": _listed(math.nan),
            }
        },
        attrs={"shape": _thinned, **_OWN_DTYPE},
        long=2061,
        shape_modes=_STATIC,
        models={"model": example("fractions", [1, 300, 4])},
        examples={
            "left_over": example("", [2], values=[1.0, 2.0, 3.0]),
            "nearly_alike": example("", [3], values=[2.0**20, 2.0**20 + 1, 2.0**20]),
        },
        invalid={
            "too_few": example("", [2, 3], values=[1.0]),
            "negative_size": example("", [2], shape=[-1, 2]),
        },
    ),
    Record(
        "full_int_array",
        _typed(lambda a, dtype: _OPS.full_int_array(a.value, getattr(paddle, dtype), _PLACE)),
        saved_as={"full_int_array": ""},
        factors={
            "value": {
                "": _listed(),
                "large": _listed(2**31 - 1, -(2**31), 2**24 + 1, 0),
                "wide": _listed(2**63 - 1, -(2**53) - 1),
            }
        },
        attrs=_OWN_DTYPE,
        axes={"length": (2, 5, 8)},
        shape_modes=_STATIC,
        models={"model": example("", [4], value=[0, 0, 8, -1])},
    ),
    Record(
        "range",
        _typed(lambda a, dtype: paddle.arange(a.start, a.end, a.step, dtype)),
        saved_as={"arange": "Start End Step"},
        factors={
            "start": {
                "": 0,
                "from3": (1, 3, 4),
                "from_negative": -7,
                "from_half": 0.5,
                "from_large": 2**24 + 1,
            },
            "step": {"": 1, "by3": (2, 3, 3), "down": -2, "quarter": 0.25, "tenth": 0.1, "down3": -3},
            "_reach": {"": (1, 0), "short": (1, -2 / 3), "backward": (-1, 0)},
        },
        attrs={"end": _end, **_OWN_DTYPE},
        tensors={"Start": "start", "End": "end", "Step": "step"},
        axes={"length": (9, 17, 37)},
        shape_modes=_STATIC,
        portable=_is_countable,
        models={"model": example("", [256])},
        examples={
            "longest": example("int32 end_tensor", [(1, LONGEST, LONGEST + 2)]),
            # With no tensor at all a converter counts by itself, and pairs do not ask for that.
            **{
                f"known_{start}_{step}_{dtype}": example(f"{start} {step} short {dtype}")
                for dtype in ("int32", "int64")
                for start in ("from_negative", "from_large")
                for step in ("by3", "down3")
            },
        },
        invalid={
            "step0": example(step=0.0),
            "step0_at_run_time": example("int32 min", Step=values((0, 1, 2))),
            "step_truncated_to_0": example("int32", step=0.5),
            "two_ends": example(End=values(3, 4)),
        },
    ),
]

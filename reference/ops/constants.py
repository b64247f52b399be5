"""Ops that make a tensor from attributes and shapes alone. Most give sizes or indices, if int64."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dtypes import (
    CODE_OF,
    DTYPE_CODES,
    DTYPES,
    FLOATS,
    FOREIGN_DTYPE_CODES,
    INTEGERS,
    Array,
    is_float,
)
from reference.errors import InvalidInput, Undefined, Unsupported
from reference.overrides import integer, integers
from reference.sizes import require_size

MAX_RANK = 9
_FLOAT32, _INT64 = CODE_OF["float32"], CODE_OF["int64"]
_making = functools.partial(operator, dtypes=tuple(DTYPES), index_outputs=("Out",))


@_making(
    inputs=("ValueTensor", "ShapeTensor", "ShapeTensorList"),
    list_inputs=("ShapeTensorList",),
    shape_inputs=("ShapeTensor", "ShapeTensorList"),
    doubles=("value",),
)
def fill_constant(
    value_tensor: Array | None = None,
    shape_tensor: Array | None = None,
    size_tensors: Sequence[Array] | None = None,
    *,
    shape: Sequence[int] = (),
    value: float = 0.0,
    dtype: int = _FLOAT32,
) -> Array:
    """One value everywhere."""
    sizes = _checked(integers(shape_tensor, size_tensors, shape))
    return np.full(sizes, _converted(value if value_tensor is None else _only(value_tensor), _dtype(dtype)))


@_making(inputs=("X", "ValueTensor"))
def fill_any_like(
    x: Array, value_tensor: Array | None = None, *, value: float = 0.0, dtype: int = -1
) -> Array:
    """One value in the shape of X, and by default in its dtype. `value` is a float32 that has to fit."""
    target = x.dtype if dtype == -1 else _dtype(dtype)
    if value_tensor is None:
        return np.full(x.shape, _fitted(np.float32(value), target, InvalidInput))
    return np.full(x.shape, _fitted(_only(value_tensor), target, Undefined))


@_making(dtypes=(*FLOATS, *INTEGERS, "bool"), inputs=("Input",), doubles=("value",))
def fill_constant_batch_size_like(
    x: Array,
    *,
    shape: Sequence[int] = (),
    value: float = 0.0,
    dtype: int = _FLOAT32,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
) -> Array:
    """One value, which has to fit, in a shape of which one size is replaced by one of the input's."""
    if not (0 <= input_dim_idx < x.ndim and 0 <= output_dim_idx < len(shape)):
        raise InvalidInput("input_dim_idx and output_dim_idx must each count an axis from the start")
    sizes = [x.shape[input_dim_idx] if axis == output_dim_idx else size for axis, size in enumerate(shape)]
    return np.full(_checked(sizes), _fitted(value, _dtype(dtype), InvalidInput))


@_making(inputs=(), doubles=("values",))
def assign_value(*, shape: Sequence[int] = (), values: Sequence[float] = (), dtype: int = _FLOAT32) -> Array:
    """The values in row-major order. Any that are left over are dropped. For bool they are truncated."""
    count = math.prod(_checked(shape))
    if len(values) < count:
        raise InvalidInput(f"shape {list(shape)} needs {count} values, not {len(values)}")
    numbers = np.trunc(values[:count]) if dtype == CODE_OF["bool"] else values[:count]
    return _converted(numbers, _dtype(dtype)).reshape(shape)


@_making(dtypes=INTEGERS, inputs=())
def full_int_array(*, value: Sequence[int] = (), dtype: int = _INT64) -> Array:
    """A vector, in which Paddle 3 hands an op its sizes or axes."""
    return _converted(np.array(value, np.int64), _dtype(dtype))


def _range_rule(outcome: Outcome) -> Iterator[Close]:
    """A GPU takes start + step * i in fp32 or wider: it rounds a product, unless that is fused, and a sum.

    Paddle's CPU kernel adds the step again and again. That drifts further, and is right too.
    """
    got, want = outcome.got["Out"], outcome.want["Out"]
    if not (is_float(want.dtype) and want.size):
        yield Close("Out", got, want)
        return
    tensors = [outcome.inputs.get(slot) for slot in ("Start", "Step")]
    start, step = _bounds(tensors, [outcome.attrs["start"], outcome.attrs["step"]], outcome.attrs["dtype"])
    slack = np.finfo(step.dtype).eps / 2 * abs(float(step) * np.arange(want.size))
    with np.errstate(over="ignore"):
        sums = np.add.accumulate(np.insert(np.full(want.size - 1, step), 0, start)).astype(want.dtype)
    for check in arithmetic(outcome, 1, slack):
        yield replace(check, also=[(sums, np.zeros(want.size))])


@_making(
    "range",
    dtypes=FLOATS + INTEGERS,
    inputs=("Start", "End", "Step"),
    shape_inputs=("Start", "End", "Step"),
    doubles=("start", "end", "step"),
    rule=_range_rule,
)
def arange(
    start_tensor: Array | None = None,
    end_tensor: Array | None = None,
    step_tensor: Array | None = None,
    *,
    start: float = 0.0,
    end: float = 0.0,
    step: float = 1.0,
    dtype: int = _INT64,
) -> Array:
    """start, start + step and so on, short of end. All three are first converted to the dtype."""
    first, stop, stride = _bounds([start_tensor, end_tensor, step_tensor], [start, end, step], dtype)
    if not (stride and np.isfinite(np.stack([first, stop, stride])).all()):
        raise InvalidInput("the step must not be 0, and all three numbers must be finite")
    steps = (stop - first) / stride if is_float(stride.dtype) else -((int(first) - int(stop)) // int(stride))
    require_size([count := math.ceil(min(max(float(steps), 0), 2**63))])
    return np.asarray(first.item() + stride.item() * np.arange(count)).astype(_dtype(dtype))


def _bounds(tensors: Sequence[Array | None], numbers: Sequence[float], code: int) -> list[Array]:
    """As the kernel holds them: 16-bit floats are widened again."""
    if any(each is not None and is_float(each.dtype) for each in tensors):
        raise Unsupported("an engine takes no float that decides a shape: give it as an attribute")
    dtype = _dtype(code)
    given = [number if each is None else integer(each) for each, number in zip(tensors, numbers, strict=True)]
    return [_converted(each, dtype).astype(np.float32 if dtype.itemsize == 2 else dtype) for each in given]


def _dtype(code: int) -> np.dtype[Any]:
    if code in FOREIGN_DTYPE_CODES:
        raise Unsupported(f"the harness has no {FOREIGN_DTYPE_CODES[code]} tensors")
    if code not in DTYPE_CODES:
        raise InvalidInput(f"dtype {code} is not the number of a dtype")
    return DTYPES[DTYPE_CODES[code]]


def _checked(sizes: Sequence[int]) -> Sequence[int]:
    if min(sizes, default=0) < 0 or len(sizes) > MAX_RANK:
        raise InvalidInput(f"shape {list(sizes)} has a negative size, or more than {MAX_RANK} axes")
    require_size(sizes)
    return sizes


def _only(tensor: Array) -> Array:
    if tensor.size != 1:
        raise InvalidInput(f"ValueTensor must hold one number, not {tensor.size}")
    return tensor.reshape(())


def _fitted(number: Any, dtype: np.dtype[Any], fault: type[Exception]) -> Array:
    low, high = 0.0, 1.0
    if dtype.kind != "b":
        limits: Any = ml_dtypes.finfo(dtype) if is_float(dtype) else np.iinfo(dtype)
        low, high = float(limits.min), float(limits.max)
    if math.isfinite(number) and not low <= float(number) <= high:
        raise fault(f"{number} does not fit {dtype}")
    return _converted(number, dtype)


def _converted(numbers: Any, dtype: np.dtype[Any]) -> Array:
    """Rounded to a float, truncated to an integer, or tested for non-zero."""
    array = np.asarray(numbers)
    if dtype.kind == "i":
        limits = np.iinfo(dtype)
        if not all(limits.min - 1 < each < limits.max + 1 for each in array.ravel().tolist()):
            raise Undefined(f"a value does not fit {dtype}")
    # Paddle's 16-bit floats are made from a float32.
    return (array.astype(np.float32) if dtype.itemsize == 2 else array).astype(dtype)

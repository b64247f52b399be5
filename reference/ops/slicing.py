"""Ops that take a range of each listed axis, counted and clamped as Python's slices are."""

import functools
from collections.abc import Sequence

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, Array
from reference.errors import InvalidInput
from reference.overrides import integers

_TENSORS = ("StartsTensor", "EndsTensor", "StridesTensor")
_LISTS = ("StartsTensorList", "EndsTensorList", "StridesTensorList")
_slicing = functools.partial(
    operator,
    dtypes=tuple(DTYPES),
    list_inputs=_LISTS,
    shape_inputs=_TENSORS + _LISTS,
    moves_data=lambda attrs: True,
)


@_slicing("slice", inputs=("Input", *_TENSORS[:2], *_LISTS[:2]))
def plain_slice(
    x: Array,
    starts_tensor: Array | None = None,
    ends_tensor: Array | None = None,
    start_tensors: Sequence[Array] | None = None,
    end_tensors: Sequence[Array] | None = None,
    *,
    axes: Sequence[int] = (),
    starts: Sequence[int] = (),
    ends: Sequence[int] = (),
    infer_flags: Sequence[int] = (),
    decrease_axis: Sequence[int] = (),
) -> Array:
    """x[start:end] on each listed axis. The axes in `decrease_axis`, now of size 1, are then dropped."""
    starts, ends = integers(starts_tensor, start_tensors, starts), integers(ends_tensor, end_tensors, ends)
    return _sliced(x, axes, starts, ends, [1] * len(axes), infer_flags, decrease_axis)


@_slicing(inputs=("Input", *_TENSORS, *_LISTS))
def strided_slice(
    x: Array,
    starts_tensor: Array | None = None,
    ends_tensor: Array | None = None,
    strides_tensor: Array | None = None,
    start_tensors: Sequence[Array] | None = None,
    end_tensors: Sequence[Array] | None = None,
    stride_tensors: Sequence[Array] | None = None,
    *,
    axes: Sequence[int] = (),
    starts: Sequence[int] = (),
    ends: Sequence[int] = (),
    strides: Sequence[int] = (),
    infer_flags: Sequence[int] = (),
    decrease_axis: Sequence[int] = (),
) -> Array:
    """As slice, with x[start:end:stride]. It has no negative axes, and gives shape [1] in place of 0-D."""
    starts, ends = integers(starts_tensor, start_tensors, starts), integers(ends_tensor, end_tensors, ends)
    strides = integers(strides_tensor, stride_tensors, strides)
    if min(axes, default=0) < 0:
        raise InvalidInput(f"axes {list(axes)} must not be negative")
    if 0 in strides:
        raise InvalidInput("a stride must not be 0")
    return np.atleast_1d(_sliced(x, axes, starts, ends, strides, infer_flags, decrease_axis))


def _sliced(
    x: Array,
    axes: Sequence[int],
    starts: Sequence[int],
    ends: Sequence[int],
    strides: Sequence[int],
    infer_flags: Sequence[int],
    decrease_axis: Sequence[int],
) -> Array:
    if not 1 <= x.ndim <= 6:
        raise InvalidInput(f"the rank must be from 1 to 6, not {x.ndim}")
    if not len(axes) == len(starts) == len(ends) == len(strides):
        raise InvalidInput("each axis needs one start, one end and one stride")
    dropped = {normalize_axis(axis, x.ndim) for axis in decrease_axis}
    ranges = [slice(None)] * x.ndim
    for place, (listed, start, end, stride) in enumerate(zip(axes, starts, ends, strides, strict=True)):
        axis = normalize_axis(listed, x.ndim)
        # Paddle writes x[i] for a tensor i as the range from i to i + 1, and marks it with a flag of -1.
        is_index = axis in dropped and -1 in infer_flags[place : place + 1]
        ranges[axis] = slice(-1, None) if is_index and (start, end) == (-1, 0) else slice(start, end, stride)
    x = x[tuple(ranges)]
    if any(x.shape[axis] != 1 for axis in dropped):
        raise InvalidInput(f"decrease_axis {list(decrease_axis)} needs size 1, in shape {list(x.shape)}")
    return x.squeeze(tuple(dropped))

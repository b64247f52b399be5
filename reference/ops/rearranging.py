"""Ops that repeat, reorder or surround the elements along each axis."""

import functools
from collections.abc import Sequence

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, FLOATS, INTEGERS, Array
from reference.errors import InvalidInput
from reference.ops.pad3d import fill_value
from reference.overrides import integers
from reference.sizes import require_size

_copying = functools.partial(operator, dtypes=(*FLOATS, *INTEGERS, "bool"), moves_data=lambda attrs: True)


@_copying(
    dtypes=tuple(DTYPES),
    inputs=("X", "RepeatTimes", "repeat_times_tensor"),
    list_inputs=("repeat_times_tensor",),
    shape_inputs=("RepeatTimes", "repeat_times_tensor"),
)
def tile(
    x: Array,
    repeats_tensor: Array | None = None,
    repeat_tensors: Sequence[Array] | None = None,
    *,
    repeat_times: Sequence[int] = (),
) -> Array:
    """Repeat the whole of each axis. The shorter of the shape and the counts is led by ones."""
    repeats = integers(repeats_tensor, repeat_tensors, repeat_times)
    _require_rank(max(x.ndim, len(repeats)), 7)
    if min(repeats, default=0) < 0:
        raise InvalidInput(f"repeat_times {repeats} must not be negative")
    require_size([*repeats, x.size])
    return np.tile(x, repeats)


@_copying(
    dtypes=tuple(DTYPES),
    inputs=("X", "Shape", "expand_shapes_tensor"),
    list_inputs=("expand_shapes_tensor",),
    shape_inputs=("Shape", "expand_shapes_tensor"),
)
def expand_v2(
    x: Array,
    shape_tensor: Array | None = None,
    size_tensors: Sequence[Array] | None = None,
    *,
    shape: Sequence[int] = (),
) -> Array:
    """Broadcast to a shape, in which -1 keeps the size of an axis that X has."""
    wanted = integers(shape_tensor, size_tensors, shape)
    _require_rank(len(wanted), 8)
    if (added := len(wanted) - x.ndim) < 0:
        raise InvalidInput(f"shape {wanted} has fewer axes than X")
    kept = [own if size == -1 else size for own, size in zip(x.shape, wanted[added:], strict=True)]
    sizes = wanted[:added] + kept
    if min(sizes, default=0) < 0 or any(own not in (1, new) for own, new in zip(x.shape, kept, strict=True)):
        raise InvalidInput(f"{list(x.shape)} does not broadcast to {wanted}")
    require_size(sizes)
    return np.broadcast_to(x, sizes).copy()


@_copying()
def flip(x: Array, *, axis: Sequence[int] = ()) -> Array:
    """Reverse the listed axes. One that is listed from both ends, as 0 and -rank, is reversed once."""
    if len(set(axis)) < len(axis):
        raise InvalidInput(f"axis {list(axis)} has a repeat")
    return np.flip(x, tuple(set(_own_axes(axis, x))))


@_copying(inputs=("X", "ShiftsTensor"), shape_inputs=("ShiftsTensor",))
def roll(
    x: Array, shifts_tensor: Array | None = None, *, shifts: Sequence[int] = (), axis: Sequence[int] = ()
) -> Array:
    """Rotate each listed axis in turn toward its end. With no axes, rotate the flattened tensor."""
    shifts = integers(shifts_tensor, shifts)
    if len(shifts) != max(len(axis), 1):
        raise InvalidInput(f"shifts {shifts} do not pair with axis {list(axis)}")
    return np.roll(x, shifts, _own_axes(axis, x)) if axis else np.roll(x, shifts[0])


@_copying(dtypes=FLOATS + INTEGERS)
def pad(x: Array, *, paddings: Sequence[int] = (), pad_value: float = 0.0) -> Array:
    """Surround each axis, first to last, with (before, after) copies of a value, which is a float32."""
    _require_rank(x.ndim, 6)
    if len(paddings) != 2 * x.ndim or min(paddings, default=0) < 0:
        raise InvalidInput(f"rank {x.ndim} needs {2 * x.ndim} paddings of 0 or more, not {list(paddings)}")
    befores, afters = paddings[::2], paddings[1::2]
    sizes = [sum(each) for each in zip(befores, x.shape, afters, strict=True)]
    require_size(sizes)
    padded = np.full(sizes, fill_value(float(np.float32(pad_value)), x.dtype), x.dtype)
    padded[tuple(slice(before, before + size) for before, size in zip(befores, x.shape, strict=True))] = x
    return padded


def _require_rank(rank: int, limit: int) -> None:
    if rank > limit:
        raise InvalidInput(f"the rank may be {limit} at most, not {rank}")


def _own_axes(axes: Sequence[int], x: Array) -> list[int]:
    if axes and not x.ndim:
        raise InvalidInput("a 0-D tensor has no axes to list")
    return [normalize_axis(axis, x.ndim) for axis in axes]

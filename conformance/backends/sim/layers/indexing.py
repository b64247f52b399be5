"""Layers that pick elements by position."""

from collections.abc import Callable

import numpy as np

from conformance.backends.sim.layers.table import Dims, NotModelled, dims, models, require
from reference.dtypes import Array


def _reflect(positions: Array, length: int) -> Array:
    period = max(2 * length - 2, 1)
    return np.where(positions % period < length, positions % period, -positions % period)


_FOLDS: dict[str, Callable[[Array, int], Array]] = {
    "WRAP": lambda positions, length: positions % length,
    "CLAMP": lambda positions, length: positions.clip(0, length - 1),
    "REFLECT": _reflect,
}


@models("Slice", mode=["STRICT_BOUNDS", "FILL", *_FOLDS])
def slice_of(
    x: Array,
    starts: Array | None = None,
    sizes: Array | None = None,
    strides: Array | None = None,
    fill: Array | None = None,
    listed_axes: Array | None = None,
    *,
    mode: str,
    start: Dims | None,
    shape: Dims | None,
    stride: Dims | None,
    input_is_fixed: bool,
    axes: Dims | None = None,
) -> Array:
    is_spread = input_is_fixed and x.size == 1 and 0 in dims(strides, stride)
    if is_spread and x.dtype == np.float32 and np.isinf(x).all():
        x = np.copysign(np.float32(1e38), x)  # As TensorRT 8 spreads an infinite constant.
    windows = zip(dims(starts, start), dims(sizes, shape), dims(strides, stride), strict=True)
    for axis, (first, count, step) in zip(dims(listed_axes, axes) or range(x.ndim), windows, strict=True):
        x = _slice_axis(x, axis % x.ndim, first, count, step, mode, fill)
    return x


def _slice_axis(
    x: Array, axis: int, first: int, count: int, step: int, mode: str, fill: Array | None
) -> Array:
    length, leading = x.shape[axis], (slice(None),) * axis
    require(count >= 0, f"Slice of size {count} on axis {axis}")
    if step == 1 and 0 <= first <= length - count:
        return x[(*leading, slice(first, first + count))]
    positions = first + step * np.arange(count)
    inside = (positions >= 0) & (positions < length)
    if inside.all():
        return x.take(positions, axis)
    require(mode != "STRICT_BOUNDS", f"Slice leaves axis {axis}, of size {length}")
    if mode == "FILL":
        shape = (*x.shape[:axis], count, *x.shape[axis + 1 :])
        result = np.full(shape, 0 if fill is None else fill.reshape(()), x.dtype)
        result[(*leading, inside)] = x.take(positions[inside], axis)
        return result
    if mode == "WRAP" and not length:
        raise NotModelled("a Slice that wraps an empty axis")
    require(length, f"Slice in {mode} mode of the empty axis {axis}")
    return x.take(_FOLDS[mode](positions, length), axis)


@models("Padding")
def padding(x: Array, *, pre_padding_nd: Dims, post_padding_nd: Dims) -> Array:
    first_axis = x.ndim - len(pre_padding_nd)
    for axis, (before, after) in enumerate(zip(pre_padding_nd, post_padding_nd, strict=True), first_axis):
        x = _slice_axis(x, axis, -before, before + x.shape[axis] + after, 1, "FILL", None)
    return x


@models("Gather", mode=["DEFAULT", "ELEMENT", "ND"], num_elementwise_dims=[0])
def gather(
    x: Array, indices: Array, *, mode: str, axis: int, num_elementwise_dims: int, input_dims: Dims
) -> Array:
    """An index out of range gives zero."""
    picks = dict(enumerate(np.moveaxis(indices, -1, 0))) if mode == "ND" else {axis: indices}
    key: list[Array | slice] = [slice(None)] * x.ndim
    if mode == "ELEMENT":
        if any(indices.shape[each] > x.shape[each] for each in range(x.ndim) if each != axis):
            raise NotModelled("a Gather in ELEMENT mode whose indices are larger than its data")
        key = list(np.indices(indices.shape, sparse=True))
    for each, positions in picks.items():
        length = x.shape[each]
        if input_dims[each] == -1 and (positions < 0).any():
            raise NotModelled("a Gather with a negative index on a dynamic axis, which is undefined")
        positions = np.where(positions < 0, positions + length, positions)
        outside = (positions < 0) | (positions >= length)
        if outside.any():
            x = _slice_axis(x, each, 0, length + 1, 1, "FILL", None)
        key[each] = np.where(outside, length, positions)
    return x[tuple(key)]


@models("Scatter", mode=["ELEMENT", "ND"])
def scatter(x: Array, indices: Array, updates: Array, *, mode: str, axis: int) -> Array:
    if mode == "ND":
        picks = dict(enumerate(np.moveaxis(indices, -1, 0)))
        wanted = indices.shape[:-1] + x.shape[len(picks) :]
    else:
        picks, wanted = dict(enumerate(np.indices(indices.shape))) | {axis % x.ndim: indices}, indices.shape
    require(updates.shape == wanted, f"Scatter needs updates of {list(wanted)}, not {list(updates.shape)}")
    if any(((positions < 0) | (positions >= x.shape[each])).any() for each, positions in picks.items()):
        raise NotModelled("a Scatter with an index that is negative or out of range")
    result, key = x.copy(), tuple(picks.values())
    result[key] = updates
    if result[key].tobytes() != updates.tobytes():
        raise NotModelled("a Scatter of different values to one element, which is undefined")
    return result


@models("OneHot")
def one_hot(indices: Array, values: Array, depth: Array, *, axis: int) -> Array:
    """`values` holds the off value, and then the on value."""
    count = depth.item()
    require(count > 0, f"OneHot of depth {count}")
    if ((indices < 0) | (indices >= count)).any():
        raise NotModelled("a OneHot with an index that is negative or out of range")
    is_on = indices[..., None] == np.arange(count)
    return np.asarray(np.moveaxis(np.where(is_on, values[1], values[0]), -1, axis))

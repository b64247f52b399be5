"""Layers that keep every element, and change the shape or the type."""

import math
from typing import Any

import numpy as np

from conformance.backends.sim.layers.table import Dims, dims, models, require
from reference.dtypes import Array, is_float


@models("Identity")
@models("Cast", implied=("to_type",))
def cast(x: Array, *, output_dtype: np.dtype[Any]) -> Array:
    if not (is_float(x.dtype) and output_dtype.kind == "i"):
        return x
    # The GPU truncates, saturates and turns NaN into 0, where NumPy leaves the result to the CPU.
    wide, limits = x.astype(np.float64), np.iinfo(output_dtype)
    inside = np.where(abs(wide) < -float(limits.min), wide, 0).astype(output_dtype)
    return np.where(wide >= float(limits.max), limits.max, np.where(wide <= limits.min, limits.min, inside))


@models("Shuffle")
def shuffle(
    x: Array,
    sizes: Array | None = None,
    *,
    first_transpose: Dims,
    reshape_dims: Dims | None,
    second_transpose: Dims,
    zero_is_placeholder: bool,
) -> Array:
    x = x.transpose(first_transpose[: x.ndim])
    if sizes is not None or reshape_dims is not None:
        x = x.reshape(_resolved(dims(sizes, reshape_dims), x.shape, zero_is_placeholder))
    return x.transpose(second_transpose[: x.ndim])


def _resolved(wanted: Dims, old: Dims, zero_is_placeholder: bool) -> list[int]:
    problem, volume, new = f"Shuffle from {list(old)} to {list(wanted)}", math.prod(old), list(wanted)
    if zero_is_placeholder:
        require(0 not in new[len(old) :], problem)
        new = [size or old[axis] for axis, size in enumerate(new)]
    if new.count(-1) == 1:
        require(0 not in new, problem)
        new[new.index(-1)] = volume // -math.prod(new)
    require(min(new, default=0) >= 0 and math.prod(new) == volume, problem)
    return new


@models("Squeeze")
def squeeze(x: Array, axes: Array | None = None, *, input_dims: Dims) -> Array:
    ones = [axis for axis, size in enumerate(input_dims) if size == 1]
    listed = tuple(ones if axes is None else axes.ravel().tolist())
    require(all(x.shape[axis] == 1 for axis in listed), f"Squeeze of axes {listed} of {list(x.shape)}")
    return x.squeeze(listed)


@models("Unsqueeze")
def unsqueeze(x: Array, axes: Array) -> Array:
    return np.expand_dims(x, axes.ravel().tolist())


@models("Concatenation")
def concatenation(*parts: Array, axis: int) -> Array:
    others = {part.shape[:axis] + part.shape[axis + 1 :] for part in parts}
    require(len(others) == 1, f"the inputs of a Concatenation differ beside axis {axis}")
    return np.concatenate(parts, axis)

from collections.abc import Sequence

import numpy as np

from reference.catalogue import operator
from reference.dtypes import CODE_OF, DTYPES, Array
from reference.errors import InvalidInput, Unsupported
from reference.ops.pad3d import fill_value
from reference.overrides import integers

_LISTS = ("StartsTensorList", "EndsTensorList", "StepsTensorList")


@operator(
    inputs=("Input", "ValueTensor", *_LISTS),
    list_inputs=_LISTS,
    shape_inputs=_LISTS,
    dtypes=tuple(DTYPES),
    moves_data=lambda attrs: True,
)
def set_value(
    x: Array,
    value: Array | None = None,
    start_tensors: Sequence[Array] | None = None,
    end_tensors: Sequence[Array] | None = None,
    step_tensors: Sequence[Array] | None = None,
    *,
    axes: Sequence[int] = (),
    starts: Sequence[int] = (),
    ends: Sequence[int] = (),
    steps: Sequence[int] = (),
    decrease_axes: Sequence[int] = (),
    none_axes: Sequence[int] = (),
    values: Sequence[float] = (),
    shape: Sequence[int] = (),
    dtype: int = CODE_OF["float32"],
) -> Array:
    """x[start:end:step] = value, on each listed axis. With no ValueTensor, it is `values` in `shape`.

    The value broadcasts against the slice as Python's index leaves it: without `decrease_axes`, and with a
    new axis before each of `none_axes`. `dtype` plays no part.
    """
    if not x.ndim:
        raise Unsupported("Paddle sets a 0-D tensor only to a number, and only in float32")
    if x.ndim > 6:
        raise InvalidInput(f"the rank may be 6 at most, not {x.ndim}")
    if not all(0 <= axis < x.ndim for axis in (*axes, *decrease_axes)):
        raise InvalidInput(f"each axis must lie in [0, {x.ndim})")
    starts, ends = integers(start_tensors, starts), integers(end_tensors, ends)
    steps = integers(step_tensors, steps)
    if not len(axes) == len(starts) == len(ends) == len(steps) or 0 in steps:
        raise InvalidInput("each axis needs one start, one end, and one step that is not 0")
    value = _listed(values, shape, x) if value is None else value
    if value.dtype != x.dtype:
        raise InvalidInput(f"Input is {x.dtype}, and ValueTensor is {value.dtype}")

    ranges = dict(zip(axes, map(slice, starts, ends, steps), strict=True))
    out = x.copy()
    part = out[tuple(ranges.get(axis, slice(None)) for axis in range(x.ndim))]
    indexed = np.empty(_as_indexed(part.shape, decrease_axes, none_axes), x.dtype)
    try:
        indexed[...] = value  # NumPy too lets the value have further axes of size 1 in front.
    except ValueError:
        raise InvalidInput(f"{list(value.shape)} does not broadcast to {list(indexed.shape)}") from None
    part[...] = indexed.reshape(part.shape)
    return out


def _listed(values: Sequence[float], shape: Sequence[int], like: Array) -> Array:
    if min(shape, default=0) < 0 or len(values) != np.prod(shape):
        raise InvalidInput(f"{len(values)} values do not fill shape {list(shape)}")
    numbers = [bool(each) if like.dtype == bool else fill_value(each, like.dtype) for each in values]
    return np.array(numbers, like.dtype).reshape(shape)


def _as_indexed(shape: Sequence[int], decrease_axes: Sequence[int], none_axes: Sequence[int]) -> list[int]:
    if any(shape[axis] != 1 for axis in decrease_axes):
        raise InvalidInput(f"decrease_axes {list(decrease_axes)} need size 1, in shape {list(shape)}")
    kept = [(axis, True, size) for axis, size in enumerate(shape) if axis not in decrease_axes]
    return [size for _, _, size in sorted([*kept, *((axis, False, 1) for axis in none_axes)])]

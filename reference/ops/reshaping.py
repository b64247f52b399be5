"""Ops that keep every element once, and give them another shape."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, Array
from reference.errors import InvalidInput
from reference.overrides import integers

MAX_UNSQUEEZED_RANK = 8

_reshaping = functools.partial(
    operator, dtypes=tuple(DTYPES), training_outputs=("XShape",), moves_data=lambda attrs: True
)


@_reshaping(
    inputs=("X", "Shape", "ShapeTensor"), list_inputs=("ShapeTensor",), shape_inputs=("Shape", "ShapeTensor")
)
def reshape2(
    x: Array,
    shape_tensor: Array | None = None,
    size_tensors: Sequence[Array] | None = None,
    *,
    shape: Sequence[int] = (),
    use_quantizer: bool = False,
    mkldnn_data_type: str = "float32",
) -> Array:
    """One size may be -1, for all that is left. A 0 copies the size of that axis, unless X is empty."""
    wanted = integers(size_tensors, shape_tensor, shape)
    if min(wanted, default=0) < -1 or wanted.count(-1) > 1:
        raise InvalidInput(f"shape {wanted} may have one -1, and no other negative size")
    sizes = wanted
    if x.size:
        if 0 in wanted[x.ndim :]:
            raise InvalidInput(f"shape {wanted} has a 0 beyond rank {x.ndim}")
        sizes = [size or x.shape[axis] for axis, size in enumerate(wanted)]
    if -1 in sizes:
        if 0 in sizes:
            raise InvalidInput(f"the -1 in shape {wanted} could be any size")
        sizes = [x.size // -math.prod(sizes) if size == -1 else size for size in sizes]
    if math.prod(sizes) != x.size:
        raise InvalidInput(f"shape {wanted} does not hold the elements of {list(x.shape)}")
    return x.reshape(sizes)


@_reshaping()
def transpose2(x: Array, *, axis: Sequence[int] = ()) -> Array:
    """Output axis i is input axis `axis[i]`. With no axes listed, nothing moves."""
    order = [normalize_axis(each, x.ndim) for each in axis] or list(range(x.ndim))
    if sorted(order) != list(range(x.ndim)):
        raise InvalidInput(f"axis {list(axis)} is not a permutation of {x.ndim} axes")
    return x.transpose(order)


@_reshaping(
    inputs=("X", "AxesTensor", "AxesTensorList"),
    list_inputs=("AxesTensorList",),
    shape_inputs=("AxesTensor", "AxesTensorList"),
)
def unsqueeze2(
    x: Array,
    axes_tensor: Array | None = None,
    axis_tensors: Sequence[Array] | None = None,
    *,
    axes: Sequence[int] = (),
) -> Array:
    """Insert axes of size 1 in turn, each into the result so far."""
    for axis in integers(axes_tensor, axis_tensors, axes):
        if x.ndim >= MAX_UNSQUEEZED_RANK:
            raise InvalidInput(f"the result may have rank {MAX_UNSQUEEZED_RANK} at most")
        x = np.expand_dims(x, normalize_axis(axis, x.ndim + 1))
    return x


@_reshaping()
def flatten_contiguous_range(x: Array, *, start_axis: int = 1, stop_axis: int = 1) -> Array:
    """Merge the axes from start to stop, both included. A 0-D input gets shape [1]."""
    start, stop = normalize_axis(start_axis, x.ndim), normalize_axis(stop_axis, x.ndim)
    if start > stop:
        raise InvalidInput(f"start_axis {start_axis} comes after stop_axis {stop_axis}")
    return x.reshape([*x.shape[:start], math.prod(x.shape[start : stop + 1]), *x.shape[stop + 1 :]])

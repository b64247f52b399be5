"""Ops that copy a tensor: whole, repeated to another's shape, or slice by slice."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import Shapes, operator
from reference.dtypes import DTYPES, FLOATS, INTEGERS, Array
from reference.errors import InvalidInput, Unsupported
from reference.ops.rearranging import expand_v2

_copying = functools.partial(operator, dtypes=(*FLOATS, *INTEGERS, "bool"), moves_data=lambda attrs: True)


@_copying("assign", dtypes=tuple(DTYPES))
@_copying("share_data", dtypes=tuple(DTYPES))
def identity(x: Array) -> Array:
    """Whether the result shares X's memory makes no difference to an engine's output."""
    return x.copy()


@_copying(inputs=("X", "Y"))
def expand_as_v2(x: Array, y: Array | None = None, *, target_shape: Sequence[int] = ()) -> Array:
    """Broadcast to the shape of Y, whose elements and dtype play no part, or else to `target_shape`."""
    shape = list(target_shape if y is None else y.shape)
    if min(shape, default=0) < 0:
        raise InvalidInput(f"with no Y, target_shape {shape} must not be negative")
    return expand_v2(x, shape=shape)


def _slice_count(attrs: Mapping[str, Any], shapes: Shapes) -> int:
    shape, axis = shapes["X"], attrs["axis"]
    return int(shape[axis]) if -len(shape) <= axis < len(shape) else 1


@_copying(output_count=_slice_count)
def unbind(x: Array, *, axis: int = 0) -> list[Array]:
    """Each slice along an axis, without that axis."""
    if not x.ndim:
        raise InvalidInput("a 0-D tensor has no axis to cut")
    slices = np.moveaxis(x, normalize_axis(axis, x.ndim), 0)
    if not len(slices):
        raise Unsupported("an empty axis gives no output to judge")
    return [np.array(each) for each in slices]

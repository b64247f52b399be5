"""Ops that copy the elements that another tensor picks. A negative index counts from the end."""

from collections.abc import Sequence

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, FLOATS, INTEGERS, Array
from reference.errors import InvalidInput, Undefined
from reference.sizes import require_size

_ANY = tuple(DTYPES)


def _checked(index: Array, lengths: int | Sequence[int], from_end: bool = True) -> Array:
    if index.dtype.name not in INTEGERS:
        raise InvalidInput(f"indices must be int32 or int64, not {index.dtype}")
    limits = np.array(lengths, np.int64)
    if ((index >= limits) | (index < (-limits if from_end else 0))).any():
        raise Undefined("an index is out of range")
    return index


def _axis_of(x: Array, axis: int) -> int:
    if not x.ndim:
        raise InvalidInput("a 0-D tensor has no axis to index")
    return normalize_axis(axis, x.ndim)


@operator(inputs=("X", "Index"), dtypes=(*FLOATS, *INTEGERS, "bool"))
def index_select(x: Array, index: Array, *, dim: int = 0) -> Array:
    """The slices along an axis that a vector, or a column, of indices picks."""
    axis = _axis_of(x, dim)
    if not index.ndim or index.shape[1:] not in ((), (1,)):
        raise InvalidInput(f"Index must have shape [n] or [n, 1], not {list(index.shape)}")
    require_size([*x.shape[:axis], index.size, *x.shape[axis + 1 :]])
    return x.take(_checked(index.ravel(), x.shape[axis]), axis)


@operator(inputs=("X", "Index", "Axis"), shape_inputs=("Axis",), dtypes=_ANY)
def gather(x: Array, index: Array, axis_tensor: Array | None = None, *, axis: int = 0) -> Array:
    """As index_select, and a 0-D index drops the axis."""
    if axis_tensor is not None:
        if axis_tensor.size != 1:
            raise InvalidInput(f"Axis must hold one number, not shape {list(axis_tensor.shape)}")
        axis = axis_tensor.item()
    return (
        index_select(x, index, dim=axis)
        if index.ndim
        else index_select(x, index[None], dim=axis).squeeze(axis)
    )


@operator(inputs=("X", "Index"), dtypes=_ANY)
def gather_nd(x: Array, index: Array) -> Array:
    """Index's last axis holds coordinates in X's leading axes. With no coordinates, each pick is all of X."""
    if not index.ndim or index.shape[-1] > x.ndim:
        raise InvalidInput(f"Index of shape {list(index.shape)} holds no coordinates in rank {x.ndim}")
    depth = index.shape[-1]
    coordinates = np.moveaxis(_checked(index, x.shape[:depth]), -1, 0)
    require_size(shape := index.shape[:-1] + x.shape[depth:])
    return np.array(np.broadcast_to(x[tuple(coordinates)], shape))


@operator(inputs=("Input", "Index"), outputs=("Result",), dtypes=FLOATS + INTEGERS)
def take_along_axis(x: Array, index: Array, *, Axis: int | None = None) -> Array:
    """Each index replaces its own position along the axis. The op does not broadcast: Paddle's API does."""
    if Axis is None:
        raise InvalidInput("Axis has no default")
    axis = _axis_of(x, Axis)
    if index.ndim != x.ndim or any(index.shape[i] > x.shape[i] for i in range(x.ndim) if i != axis):
        raise InvalidInput(f"Index {list(index.shape)} does not fit in Input {list(x.shape)} beside the axis")
    corner = tuple(slice(None if i == axis else size) for i, size in enumerate(index.shape))
    return np.take_along_axis(x[corner], _checked(index, x.shape[axis]), axis)


@operator(inputs=("W", "Ids"), weight_inputs=("W",), dtypes=(*FLOATS, "int8"))
def lookup_table_v2(
    table: Array,
    ids: Array,
    *,
    padding_idx: int = -1,
    is_sparse: bool = False,
    is_distributed: bool = False,
    remote_prefetch: bool = False,
) -> Array:
    """The table's row for each id, or zeros for `padding_idx`. Neither counts from the end."""
    if table.ndim != 2:
        raise InvalidInput(f"W must have rank 2, not {table.ndim}")
    require_size([*ids.shape, table.shape[1]])
    rows = table[_checked(ids, len(table), from_end=False)]
    return np.where(ids[..., None] == padding_idx, table.dtype.type(0), rows)


@operator(inputs=("X", "Y", "Condition"), dtypes=(*FLOATS, *INTEGERS, "bool"))
def where(x: Array, y: Array, condition: Array) -> Array:
    """X where the condition holds, and Y elsewhere. The op does not broadcast: Paddle's API does."""
    if condition.dtype != bool or y.dtype != x.dtype:
        raise InvalidInput(f"Condition must be bool and Y {x.dtype}, not {condition.dtype} and {y.dtype}")
    if not condition.shape == x.shape == y.shape:
        raise InvalidInput(f"the shapes differ: {[list(each.shape) for each in (condition, x, y)]}")
    return np.where(condition, x, y)

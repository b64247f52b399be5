"""Ops that join a list of tensors, or cut one into a list."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, Array
from reference.errors import InvalidInput
from reference.overrides import integer, integers

_copying = functools.partial(operator, dtypes=tuple(DTYPES), moves_data=lambda attrs: True)


@_copying(inputs=("X", "AxisTensor"), list_inputs=("X",), shape_inputs=("AxisTensor",))
def concat(parts: Sequence[Array], axis_tensor: Array | None = None, *, axis: int = 0) -> Array:
    """Join along an axis that they have. In all else they agree, even the empty ones."""
    axis = _own_axis(integer(axis_tensor, axis), parts[0])
    if len({(x.dtype, x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        raise InvalidInput("the inputs must agree in dtype, in rank and on every axis but the joined one")
    return np.concatenate(parts, axis)


@_copying(list_inputs=("X",), outputs=("Y",))
def stack(parts: Sequence[Array], *, axis: int = 0) -> Array:
    """Join along a new axis, which counts among those of the result."""
    if len({(x.dtype, x.shape) for x in parts}) > 1:
        raise InvalidInput("the inputs must agree in dtype and shape")
    return np.stack(parts, normalize_axis(axis, parts[0].ndim + 1))


@_copying(
    inputs=("X", "AxisTensor", "SectionsTensorList"),
    list_inputs=("SectionsTensorList",),
    shape_inputs=("AxisTensor", "SectionsTensorList"),
    output_count=lambda attrs, shapes: len(attrs["sections"]) or max(attrs["num"], 1),
)
def split(
    x: Array,
    axis_tensor: Array | None = None,
    section_tensors: Sequence[Array] | None = None,
    *,
    sections: Sequence[int] = (),
    num: int = 0,
    axis: int = 0,
) -> list[Array]:
    """Cut an axis into sections, or else into `num` equal parts. One section may be -1, for the rest."""
    axis = _own_axis(integer(axis_tensor, axis), x)
    length, sizes = x.shape[axis], integers(section_tensors, sections)
    if len(sizes) != len(sections):
        raise InvalidInput(f"there are {len(sizes)} section tensors for {len(sections)} sections")
    if not sizes:
        if num < 1 or length % num:
            raise InvalidInput(f"an axis of size {length} has no {num} equal parts")
        sizes = [length // num] * num
    rest = length - sum(size for size in sizes if size != -1)
    if min(sizes) < -1 or sizes.count(-1) > 1 or (rest <= 0 if -1 in sizes else rest != 0):
        raise InvalidInput(f"sections {sizes} do not make up an axis of size {length}")
    ends = list(itertools.accumulate(rest if size == -1 else size for size in sizes))
    return np.split(x, ends[:-1], axis)


def _own_axis(axis: int, x: Array) -> int:
    if not x.ndim:
        raise InvalidInput("a 0-D tensor has no axis to join or cut")
    return normalize_axis(axis, x.ndim)

"""Ops that tell a tensor's shape."""

import functools

import numpy as np

from reference.catalogue import operator
from reference.dtypes import DTYPES, Array

_measuring = functools.partial(operator, dtypes=tuple(DTYPES), inputs=("Input",), index_outputs=("Out",))


@_measuring(index_outputs=())
def shape(x: Array) -> Array:
    return np.array(x.shape, np.int32)


@_measuring()
def shape64(x: Array) -> Array:
    return np.array(x.shape, np.int64)


@_measuring()
def size(x: Array) -> Array:
    """The number of elements, at rank 0."""
    return np.array(x.size, np.int64)

"""Layers that work along rows. Sums are exact and rounded once, where a GPU rounds as it goes."""

import math
from typing import Any

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, flushed, masked_axes, models, require
from reference.dtypes import Array, is_float

_OPERANDS = ["NONE", "TRANSPOSE", "VECTOR"]


@models("MatrixMultiply", op0=_OPERANDS, op1=_OPERANDS)
def matrix_multiply(a: Array, b: Array, *, op0: str, op1: str) -> Array:
    if not is_float(a.dtype):
        raise NotModelled(f"a MatrixMultiply of {a.dtype}")
    rows = a[..., None, :] if op0 == "VECTOR" else a.swapaxes(-1, -2) if op0 == "TRANSPOSE" else a
    columns = b[..., None] if op1 == "VECTOR" else b.swapaxes(-1, -2) if op1 == "TRANSPOSE" else b
    batches = zip(rows.shape[:-2], columns.shape[:-2], strict=True)
    fits = rows.shape[-1] == columns.shape[-2] and all(len({*sizes} - {1}) <= 1 for sizes in batches)
    require(fits, f"MatrixMultiply of {list(rows.shape)} and {list(columns.shape)}")
    product = flushed(rows).astype(np.float64) @ flushed(columns).astype(np.float64)
    vectors = tuple(axis for axis, op in ((-2, op0), (-1, op1)) if op == "VECTOR")
    return flushed(product.squeeze(vectors).astype(a.dtype))


@models("SoftMax")
def softmax(x: Array, *, axes: int) -> Any:
    if len(masked_axes(axes)) != 1:
        raise NotModelled(f"a SoftMax over the axes {masked_axes(axes)}")
    (axis,) = masked_axes(axes)
    wide = x.astype(np.float64)
    shifted = wide - wide.max(axis, keepdims=True, initial=-np.inf)
    total = np.logaddexp.reduce(shifted, axis, keepdims=True)
    return flushed(np.exp(shifted - total).astype(x.dtype))


@models("Normalization", implied=("compute_precision", "is_v2"))
def normalization(x: Array, scale: Array, bias: Array, *, axes: int, epsilon: float, num_groups: int) -> Any:
    """Several groups split axis 1, and each shares its statistics. One group leaves that axis to `axes`."""
    wide: Any = flushed(x).astype(np.float64)
    listed = masked_axes(axes)
    if num_groups != 1:
        if listed != tuple(range(2, x.ndim)):
            raise NotModelled(f"a Normalization in groups over the axes {listed} at rank {x.ndim}")
        require(x.shape[1] % num_groups == 0, f"{num_groups} groups of {x.shape[1]} channels")
        wide, listed = wide.reshape(len(x), num_groups, math.prod(x.shape[1:]) // num_groups), (2,)
        scale, bias = (
            each.repeat(x.shape[1] // num_groups, 1) if each.shape[1] == num_groups else each
            for each in (scale, bias)
        )
    count = math.prod(wide.shape[axis] for axis in listed)
    centred = wide - wide.sum(listed, keepdims=True) / count
    variance = (centred**2).sum(listed, keepdims=True) / count
    return (centred / (variance + epsilon) ** 0.5).reshape(x.shape) * scale + bias

"""Layers that make a tensor, and the one that makes none."""

import numpy as np

from conformance.backends.base import Refused
from conformance.backends.sim.layers.table import Dims, dims, models, require
from reference.dtypes import Array


@models("Constant")
def constant(*, shape: Dims, weights: Array) -> Array:
    return weights.reshape(shape)


@models("Shape")
def shape_of(x: Array) -> Array:
    return np.array(x.shape, np.int64)


@models("Fill", implied=("to_type",), operation=["LINSPACE"])
def fill(
    sizes: Array | None = None,
    start: Array | None = None,
    steps: Array | None = None,
    *,
    operation: str,
    shape: Dims | None,
    alpha: float,
    beta: float,
) -> Array:
    shape = dims(sizes, shape)
    require(min(shape, default=0) >= 0, f"Fill to {list(shape)}")
    result = np.full(shape, alpha if start is None else start.item())
    for grid, step in zip(np.indices(shape, sparse=True), [beta] if steps is None else steps, strict=True):
        result = result + grid * step
    return result


@models("Assertion")
def assertion(condition: Array, *, message: str) -> tuple[()]:
    if not condition.all():
        raise Refused("assertion", message)
    return ()

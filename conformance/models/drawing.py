"""Data that suits an op, such as positive variances or indices in range, as its record draws it."""

import copy
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conformance.cases.data import Draw, Maker, Recipe, of_kind
from conformance.ops import records
from reference.dtypes import DTYPES, Array, is_float

NEAR = "near"
"""The kind of data that lies at an op's own constants, and on both sides of them."""
PERIOD = 65_521
"""Larger float tensors repeat, since drawing needs a sort. It is prime, so that no axis lines up with it."""


def maker_of(op: str, name: str) -> Maker | None:
    return records()[op].maker(name) if op in records() else None


def recipe_for(
    op: str, name: str, dtype: str, attrs: Mapping[str, Any], positive: bool, marks: Sequence[float]
) -> Recipe:
    """With `positive`, floats are ordinary and above zero, whatever their makers."""
    make = maker_of(op, name) or of_kind
    if is_float(DTYPES[dtype]):
        make = functools.partial(repeating, _positive if positive else make)
    return Recipe(dtype, functools.partial(_near, marks, make) if marks else make, attrs)


def _near(marks: Sequence[float], make: Maker, draw: Draw) -> Array:
    if draw.kind != NEAR or draw.dtype == bool:
        return make(draw)
    values = np.array([[each, each, each - 1, each + 1, each / 2, each * 2] for each in marks]).ravel()
    cast = values.astype(draw.dtype)
    held = cast[abs(cast - values) <= abs(values) / 2]
    return np.asarray(held[draw.below(held.size)])


def _positive(draw: Draw) -> Array:
    return abs(draw.distinct())


def repeating(make: Maker, draw: Draw) -> Array:
    if draw.size <= PERIOD:
        return make(draw)
    period = copy.copy(draw)
    period.size, period.positions = PERIOD, draw.positions[:PERIOD]
    return np.resize(np.asarray(make(period), draw.dtype), draw.size)

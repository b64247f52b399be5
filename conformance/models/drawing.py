"""Data that suits an op, such as positive variances or indices in range, as its record draws it."""

import copy
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from conformance.cases.data import Draw, Maker, Recipe, of_kind
from conformance.ops import records
from reference.dtypes import DTYPES, Array, is_float

PERIOD = 262_139
"""Larger float tensors repeat, since drawing needs a sort. It is prime, so that no axis lines up with it."""


def recipe_for(op: str, name: str, dtype: str, attrs: Mapping[str, Any], positive: bool) -> Recipe:
    """With `positive`, floats are ordinary and above zero, whatever their makers."""
    make = records()[op].maker(name) or of_kind
    if is_float(DTYPES[dtype]):
        make = functools.partial(_repeating, _positive if positive else make)
    return Recipe(dtype, make, attrs)


def _positive(draw: Draw) -> Array:
    return abs(draw.distinct())


def _repeating(make: Maker, draw: Draw) -> Array:
    if draw.size <= PERIOD:
        return make(draw)
    period = copy.copy(draw)
    period.size, period.positions = PERIOD, draw.positions[:PERIOD]
    return np.resize(np.asarray(make(period), draw.dtype), draw.size)

import functools

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.ops.elementwise import binary_without_axis
from conformance.ops.reductions import reduction
from conformance.planning.calls import paddle
from conformance.planning.record import Record, example
from reference.dtypes import Array, is_float


def _half_false(draw: Draw) -> Array:
    """Most kinds of numbers have no zero, and would all be true."""
    drawn = of_kind(draw)
    return drawn if draw.dtype == bool else np.where(draw.shuffled() % 2, draw.dtype.type(0), drawn)


def _some_nan(draw: Draw) -> Array:
    """Ordinary data is all that meets each point of the profile, so it needs both outcomes."""
    return of_kind(draw, "nan" if draw.kind == "distinct" and is_float(draw.dtype) else "")


def _deciders(draw: Draw) -> Array:
    """Marks one element in half of the groups that are folded: the first, the last or any."""
    shape, listed = draw.shapes["X"], draw.attrs["dim"]
    is_whole = draw.attrs["reduce_all"] or not listed
    axes = [axis for axis in range(len(shape)) if is_whole or axis in listed or axis - len(shape) in listed]
    by_group = np.moveaxis(draw.positions.reshape(shape), axes, range(-len(axes), 0))
    by_group = by_group.reshape(-1, int(np.prod([shape[axis] for axis in axes])))
    count, length = by_group.shape
    groups = np.flatnonzero(draw.below(2)[:count])
    places = np.choose(draw.below(3), [0, length - 1, draw.below(length)])
    return np.isin(draw.positions, by_group[groups, places[groups]])


def _undecided(is_any: bool, draw: Draw) -> Array:
    """In a long group of random data, some element is always true and some false."""
    drawn, zero = of_kind(draw), draw.dtype.type(0)
    if not draw.size or draw.kind in ("true", "false", "equal", "zeros"):
        return drawn
    if draw.kind == "ties":  # These cancel in a sum.
        return np.asarray(np.where(draw.positions % 2, -1, 1))
    if draw.dtype == bool and draw.kind in ("first", "last"):
        return drawn == is_any
    return np.where(_deciders(draw) == is_any, True if draw.dtype == bool else drawn, zero)


def _connective(names: str) -> Record:
    return binary_without_axis(names, "int32", makers={"X": _half_false, "Y": _half_false})


_MODELS = {"model": example("", [8, 48, 48])}

RECORDS = [
    _connective("logical_and"),
    _connective("logical_or logical_or_"),
    _connective("logical_xor"),
    Record(
        "logical_not",
        lambda a, x: paddle.logical_not(x),
        saved_as={"logical_not": "X", "logical_not_": "X"},
        makers={"X": _half_false},
        models=_MODELS,
    ),
    Record(
        "isnan_v2",
        lambda a, x: paddle.isnan(x),
        saved_as={"isnan": "X"},
        makers={"X": _some_nan},
        models=_MODELS,
    ),
    *(
        reduction(
            name,
            makers={"X": functools.partial(_undecided, name == "any")},
            models={"model": example("minus1", [1, 300, 80])},
        )
        for name in ("any", "all")
    ),
]

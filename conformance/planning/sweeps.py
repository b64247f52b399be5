"""Runs of values for a record's `unpaired`. A converter may have a short cut for any one of them."""

import functools
import itertools
from collections.abc import Iterable, Sequence

from conformance.planning.record import Factor, Row


def numbers(name: str, *values: float) -> Factor:
    """The label of -1.5 is `name` and m1_5."""
    spelling = str.maketrans({"-": "m", "+": "", ".": "_"})
    return {name + f"{each:.3g}".translate(spelling): each for each in values}


def orders(every: Iterable[Sequence[int]]) -> Factor:
    """Each permutation, at the rank that it has."""
    return {_label("order", each): functools.partial(_at_rank, len(each), each) for each in every}


def _label(name: str, axes: Sequence[int]) -> str:
    return name + "".join(map(str, axes))


def _at_rank(rank: int, axes: Sequence[int], row: Row) -> list[int]:
    row.require(row.rank == rank)
    return list(axes)


IMAGE_AXES: Factor = {
    _label("axes", each): functools.partial(_at_rank, 4, each)
    for count in (2, 3)
    for each in itertools.combinations(range(4), count)
}
"""Any two or three axes of a batch of images."""

"""What the planner guarantees of every op, as a list of needs that its rows have to meet."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.planning.mutations import IGNORED, Mutation, mutations
from conformance.planning.record import DTYPE, RANK, SHAPE, SHAPE_MODE, Record
from conformance.planning.validity import FOREIGN_DTYPES

GUARANTEES = (
    "Every valid pair of values is in some engine, among the attributes, layout, attribute-or-tensor forms, "
    "optional inputs, rank, dtype and shape mode. Ops with a geometry, such as convolutions, "
    "pooling and resizing, get triples.",
    "Where ignoring, reversing or mistaking one value of a pair changes a result, one of its cases shows it.",
    "The shapes odd, ones, square and long are paired with all of those but the rank. Each other axis is "
    "long in fp32 and in fp16, and an op that takes any rank meets an axis above 65,536. "
    "There are empty, one-element and wholly dynamic inputs.",
    "A pair counts only in an engine that both TensorRT 8 and the simulator run, if one can have it.",
    "Each op has model-sized engines in each dtype, built at TensorRT's default optimisation level.",
)
_PAIRED_SHAPES = ("odd", "ones", "square", "long")

Value = tuple[str, str]
"""A factor, and the label of one of its values."""


class Need(NamedTuple):
    """A row must have these values and, if there is a mutation, catch it."""

    values: tuple[Value, ...]
    mutation: Mutation | None = None


def combinations(record: Record, values: Iterable[Value]) -> Iterator[tuple[Value, ...]]:
    """The single values, pairs and triples among these that have to be covered."""
    values = list(values)
    geometric = [each for each in values if each[0] in record.geometry]
    groups = (
        itertools.combinations(among, size) for among, size in ((values, 1), (values, 2), (geometric, 3))
    )
    return (each for each in itertools.chain(*groups) if _is_wanted(record, dict(each), len(each)))


def _is_wanted(record: Record, labels: dict[str, str], size: int) -> bool:
    if len(labels) < size or size == 1:
        return len(labels) == size
    if labels.get(DTYPE) in FOREIGN_DTYPES or labels.keys() == {RANK, SHAPE}:
        return False
    if labels.get(SHAPE, "odd") in _PAIRED_SHAPES:
        return True
    if labels[SHAPE].startswith("long"):
        return labels.get(DTYPE) in record.main_dtypes
    return labels[SHAPE].startswith("empty") and labels.get(SHAPE_MODE) in ("static", "dynamic")


def every_value(record: Record) -> list[Value]:
    return [(name, label) for name, factor in record.all_factors.items() for label in factor]


def to_catch(record: Record, values: tuple[Value, ...]) -> Iterator[Need]:
    """Each mutation of one of these values, under the others. In a triple, only ignoring one."""
    for factor, label in values:
        for mutation in mutations(record, factor, label):
            if len(values) < 3 or mutation.how == IGNORED:
                yield Need(values, mutation)

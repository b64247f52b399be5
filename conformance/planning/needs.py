"""What the planner guarantees of every op, as a list of needs that its rows have to meet."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conformance.planning.mutations import IGNORED, Mutation, mutations
from conformance.planning.record import DTYPE, RANK, SHAPE, SHAPE_MODE, Record, Row
from conformance.planning.validity import FOREIGN_DTYPES

GUARANTEES = (
    "Every valid pair of values is in some engine, among the attributes, layout, attribute-or-tensor forms, "
    "optional inputs, rank, dtype and shape mode. Ops with a geometry, such as convolutions, "
    "pooling and resizing, get triples.",
    "Where ignoring, reversing or mistaking one value of a pair changes a result, one of its cases shows it.",
    "Where a tensor may override an attribute, it meets the attribute unset and with other numbers. "
    "Each attribute's pairs with the others, the rank, fp32, fp16, static and dynamic are also in an engine "
    "with no such tensor.",
    "Values that invite a short cut, such as whole exponents, usual kernels and each order of four axes, "
    "have an engine each, and are not paired.",
    "The shapes odd, ones, square and long are paired with all of those but the rank. Each other axis is "
    "long in fp32 and in fp16, and an op that takes any rank meets an axis above 65,536. "
    "There are empty, one-element and wholly dynamic inputs.",
    "Where an op of any rank has an axis or several inputs, each value is also the only unusual one in two "
    "engines of rank 4: one with axes of 1, and a square one in fp16.",
    "Each tensor of weights is all zeros, ones, alike and minute, and each two are zeros and ones.",
    "A pair counts only in an engine that both TensorRT 8 and the simulator run, if one can have it.",
    "Each op has model-sized engines in each dtype, built at TensorRT's default optimisation level.",
    "With --latency, each paired value of an attribute and each attribute-or-tensor form is timed at a "
    "model's size, if the record allows that and TensorRT 8 runs it. It is in a form of Paddle 3, if any.",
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
    values = [(name, label) for name, label in values if label in record.all_factors[name]]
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


def further_combinations(record: Record, values: Iterable[Value]) -> Iterator[tuple[Value, ...]]:
    """Each unpaired value in a usual row, and pairs once more with every attribute given as such.

    A converter cannot read a tensor's numbers, so there it takes none of its short cuts for them.
    """
    values = list(values)
    plain = [(form, "") for form in record.forms]
    for each in (each for each in values if is_unpaired(record, each)):
        beside = [*plain * (each[0] in record.factors), (DTYPE, record.main_dtypes[0]), (SHAPE, "odd")]
        if set(beside) <= set(values):
            yield (each, *beside)
    if not (plain and set(plain) <= set(values)):
        return
    own = [each for each in values if each[0] in record.factors and not is_unpaired(record, each)]
    partners = {(DTYPE, each) for each in record.main_dtypes} | {
        (SHAPE_MODE, "static"),
        (SHAPE_MODE, "dynamic"),
    }
    others = [each for each in values if each in partners or each[0] == RANK]
    yield from ((a, b, *plain) for a, b in itertools.combinations(own, 2) if a[0] != b[0])
    yield from ((a, *plain, b) for a, b in itertools.product(own, others))


def image_rows(record: Record) -> Iterator[Row]:
    """A converter may guess an image's layout from its sizes, and only where all else is usual."""
    if record.axes or 4 not in record.ranks or not (record.along or record.inputs):
        return
    for shape, dtype in (("ones", record.main_dtypes[0]), ("square", record.main_dtypes[-1])):
        yield from record.usual.but(**{RANK: "rank4", SHAPE: shape, DTYPE: dtype}).with_neighbours()


def every_combination(record: Record, values: Iterable[Value]) -> list[tuple[Value, ...]]:
    values = list(values)
    return list(dict.fromkeys([*combinations(record, values), *further_combinations(record, values)]))


def is_unpaired(record: Record, value: Value) -> bool:
    return value[1] in record.all_unpaired.get(value[0], ())


def every_value(record: Record) -> list[Value]:
    return [(name, label) for name, factor in record.by_label.items() for label in factor]


def to_catch(record: Record, values: tuple[Value, ...]) -> Iterator[Need]:
    """Each mutation of one of these values, under the others. Among three or more, only ignoring one."""
    for factor, label in values:
        for mutation in mutations(record, factor, label):
            if len(values) < 3 or mutation.how == IGNORED or is_unpaired(record, (factor, label)):
                yield Need(values, mutation)

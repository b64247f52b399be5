"""The built-in cases."""

from collections.abc import Iterable, Iterator

from conformance.cases.case import Case
from conformance.ops import records
from conformance.planning import plans
from conformance.planning.record import Record
from conformance.planning.rows import example_cases

EDITION = 2
"""Goes up only if ids are ever replaced, since a baseline of another edition cannot be compared."""


def cases_of(record: Record) -> Iterator[Case]:
    for planned in plans.read(record):
        yield from planned.setup.cases()
    yield from example_cases(record)


def built_in_cases(ops: Iterable[str] = ()) -> list[Case]:
    """Of these ops, or else of all."""
    wanted = set(ops)
    return [
        case for op, record in records().items() if op in wanted or not wanted for case in cases_of(record)
    ]

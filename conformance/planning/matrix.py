"""The built-in cases."""

import re
from collections.abc import Iterable, Iterator

from conformance.cases.case import DTYPE_LABELS, Case
from conformance.cases.data import every_kind
from conformance.ops import records
from conformance.planning import plans
from conformance.planning.record import Record
from conformance.planning.rows import BATCH_AXIS, example_cases
from conformance.planning.sizes import POINTS
from conformance.planning.weights import plain_weights
from reference.dtypes import DTYPES
from reports.timing import TIMED

EDITION = 2
"""Goes up only if ids are ever replaced, since a baseline of another edition cannot be compared."""
_COMMON_WORDS = {
    *("default", "invalid", "dtype", "crossed", BATCH_AXIS, TIMED, *POINTS),
    *(DTYPE_LABELS.get(dtype, dtype) for dtype in DTYPES),
    *(kind for dtype in DTYPES for kind in every_kind(dtype)),
}


def vocabulary_of(record: Record) -> str:
    """Every word of a built-in op's ids, numbers aside, and maybe more. It makes no case, and so is quick."""
    examples = [*record.models.items(), *record.examples.items(), *record.invalid.items()]
    examples += plain_weights(record).items()
    words = [record.op, *_COMMON_WORDS, *(f"{name} {each.labels}" for name, each in examples)]
    words += record.usual.labels.values()
    words += re.findall(" .*", plans.path_of(record).read_text(encoding="utf-8"))  # Less each digest.
    for kinds in filter(None, (record.data, record.large_data)):
        words += (
            {kind for each in plans.read(record) for kind in kinds(each.row)} if callable(kinds) else kinds
        )
    return " ".join(words)


def cases_of(record: Record) -> Iterator[Case]:
    for planned in plans.read(record):
        yield from planned.setup.cases()
    yield from example_cases(record, plain_weights(record))


def built_in_cases(ops: Iterable[str] = ()) -> list[Case]:
    """Of these ops, or else of all."""
    wanted = set(ops)
    return [
        case for op, record in records().items() if op in wanted or not wanted for case in cases_of(record)
    ]


def timing_cases(ops: Iterable[str] = ()) -> list[Case]:
    """The further ones of these ops, or else of all, that exist to be timed."""
    wanted = set(ops)
    chosen = (record for op, record in records().items() if op in wanted or not wanted)
    return [each.case for record in chosen for each in plans.read_timed(record)]

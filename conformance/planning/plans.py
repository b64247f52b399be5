"""The committed plans: a file for each op, with a line for each engine."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from conformance.cases.case import Case
from conformance.planning import planner, timing
from conformance.planning.record import Record
from conformance.planning.rows import BATCH_AXIS
from conformance.planning.timing import Timed
from conformance.planning.validity import Planned

FOLDER = Path(__file__).with_name("plans")
_AT_MODEL = "@"
"""Marks the line of a timed row. Its model follows, and then its shape or a dash."""
_held: dict[Record, str] = {}


def path_of(record: Record) -> Path:
    return FOLDER / f"{record.op}.txt"


def hold(record: Record, plan: str) -> None:
    """For a record that has no committed plan."""
    _held[record] = plan


def _lines(record: Record, timed: bool) -> list[list[str]]:
    plan = _held.get(record) or path_of(record).read_text(encoding="utf-8")
    return [line.split()[1:] for line in plan.splitlines() if (_AT_MODEL in line) == timed]


def read(record: Record) -> list[Planned]:
    return [
        Planned(record.row([each for each in line if each != BATCH_AXIS]), BATCH_AXIS in line)
        for line in _lines(record, timed=False)
    ]


def read_timed(record: Record) -> list[Timed]:
    rows = []
    for _, model, shape, *labels in _lines(record, timed=True):
        chosen = record.row(labels).labels
        row = Timed(record, model, shape.strip("-"))
        rows.append(row.having({name: chosen[name] for name, _ in timing.wanted(record)}))
    return rows


def further_lines(record: Record, plan: Sequence[Planned] = (), timed: Sequence[Timed] = ()) -> list[str]:
    """For whatever the record needs beyond these rows."""
    whole = planner.extended(record, plan)
    more_timed = timing.extended(record, whole, timed)[len(timed) :]
    return [*map(line_of, whole[len(plan) :]), *map(timed_line_of, more_timed)]


def line_of(planned: Planned) -> str:
    return _line(next(planned.setup.cases()), [*planned.row.unusual, *[BATCH_AXIS] * planned.uses_batch_axis])


def timed_line_of(timed: Timed) -> str:
    return _line(timed.case, [_AT_MODEL, timed.model, timed.shape or "-", *timed.row.unusual])


def _line(case: Case, words: Sequence[str]) -> str:
    """The labels that are not the usual ones, after a digest by which a test sees that the inputs changed."""
    spec = case.engine
    digest = hashlib.sha256(
        repr(
            (case.id, spec.attrs, [(each.dims, each.shapes, each.values) for each in spec.inputs.values()])
        ).encode()
    )
    for array in case.inputs(0).values():
        digest.update(array.tobytes())
    return " ".join([digest.hexdigest()[:6], *words]) + "\n"

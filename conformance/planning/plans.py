"""The committed plans: a file for each op, with a line for each engine."""

import hashlib
from pathlib import Path

from conformance.planning.record import Record
from conformance.planning.rows import BATCH_AXIS
from conformance.planning.validity import Planned

FOLDER = Path(__file__).with_name("plans")
_held: dict[Record, str] = {}


def path_of(record: Record) -> Path:
    return FOLDER / f"{record.op}.txt"


def hold(record: Record, plan: str) -> None:
    """For a record that has no committed plan."""
    _held[record] = plan


def read(record: Record) -> list[Planned]:
    plan = _held.get(record) or path_of(record).read_text(encoding="utf-8")
    lines = [line.split()[1:] for line in plan.splitlines()]
    return [
        Planned(record.row([each for each in line if each != BATCH_AXIS]), BATCH_AXIS in line)
        for line in lines
    ]


def line_of(planned: Planned) -> str:
    """The labels that are not the usual ones, after a digest by which a test sees that the inputs changed."""
    case = next(planned.setup.cases())
    spec = case.engine
    digest = hashlib.sha256(
        repr(
            (case.id, spec.attrs, [(each.dims, each.shapes, each.values) for each in spec.inputs.values()])
        ).encode()
    )
    for array in case.inputs(0).values():
        digest.update(array.tobytes())
    return (
        " ".join([digest.hexdigest()[:6], *planned.row.unusual, *[BATCH_AXIS] * planned.uses_batch_axis])
        + "\n"
    )

"""Brings the user's own ops into the process that selects the cases."""

import functools
from collections.abc import Collection
from pathlib import Path

from conformance.execution import supervisor, user_converters
from conformance.ops import records
from conformance.planning import plans
from conformance.runs.options import Target
from reports.errors import UsageError


@functools.cache
def adopt(target: Target) -> Collection[str]:
    """Files are imported here only if they hold a reference, and another process has survived that.

    Returns the ops that have a record of the user's.
    """
    if not (path := target.converters):
        return ()
    if supervisor.once(path, _has_references, path):
        return user_converters.load(path).records
    if not target.traits.runs_converters:
        raise UsageError(
            f"the {target.backend} backend would not run --converters, and {path} has no @operator"
        )
    return ()


def plan(target: Target, ops: Collection[str] = ()) -> None:
    """Plans these ops, or else all, where the record is the user's."""
    for op in adopt(target):
        if op in ops or not ops:
            plans.hold(records()[op], supervisor.once(target.converters, _lines, op))


def _has_references(path: Path) -> bool:
    return bool(user_converters.load(path).references)


def _lines(op: str) -> str:
    if not (lines := plans.further_lines(records()[op])):
        raise UsageError(f"the record of {op} gives no case that its reference accepts")
    return "".join(lines)

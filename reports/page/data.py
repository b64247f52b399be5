"""The results as the page's script reads them: in columns, with each distinct value stored once."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from reports.diff import Diff
from reports.results import Result
from reports.tally import OUTCOMES, outcome
from reports.targets import Target

MAX_LOG = 8000
"""Characters from the end of a log. results.json has all of it."""
ID_MARK = "\0"
"""Stands for the case id in a rerun command, so that the commands of a run are one value."""


def _log(result: Result) -> str:
    cut = len(result.log) > MAX_LOG
    return f"[the start is in results.json]\n{result.log[-MAX_LOG:]}" if cut else result.log


_COLUMNS: dict[str, Callable[[Result], object]] = {
    "id": lambda result: result.id,
    "op": lambda result: result.op,
    "mode": lambda result: result.mode,
    "dtype": lambda result: result.dtype,
    "shapeMode": lambda result: result.shape_mode,
    "outcome": outcome,
    "unexpected": lambda result: result.unexpected,
    "name": lambda result: result.name,
    "modelOps": lambda result: "\n".join(result.model_ops),
    "reason": lambda result: result.reason,
    "expectation": lambda result: result.expectation,
    "accuracy": lambda result: result.accuracy,
    "latency": lambda result: result.latency,
    "attrs": lambda result: result.attrs,
    "inputShapes": lambda result: result.input_shapes,
    "findings": lambda result: (result.mismatches, result.not_judged, result.invalid, result.rejected_by),
    "log": _log,
    "rerun": lambda result: result.rerun.replace(result.id, ID_MARK),
}


def page_data(targets: Sequence[Target], diffs: Sequence[Diff]) -> dict[str, Any]:
    results = [result for target in targets for result in target.results]
    row_of = {id(result): row for row, result in enumerate(results)}
    columns = {name: _column(map(read, results)) for name, read in _COLUMNS.items()}
    columns["target"] = _column(target.label for target in targets for _ in target.results)
    return {
        "count": len(results),
        "targets": [target.label for target in targets],
        "outcomes": OUTCOMES,
        "columns": columns,
        "causes": [
            [row_of[id(result)] for result in cause.results] for target in targets for cause in target.causes
        ],
        "changes": [
            [(c.kind, c.before.id, c.detail, row_of.get(id(c.after))) for c in diff.changes] for diff in diffs
        ],
    }


def _column(values: Iterable[object]) -> dict[str, object]:
    codes: dict[bytes, int] = {}
    rows = [codes.setdefault(encoded, len(codes)) for encoded in map(msgspec.json.encode, values)]
    return {"values": msgspec.Raw(b"[" + b",".join(codes) + b"]"), "rows": rows}

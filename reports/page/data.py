"""The results as the page's script reads them: in columns, with each distinct value stored once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec

from reports.diff import KINDS, Diff
from reports.results import Result
from reports.tally import EXPLAINED, STANDINGS, known_reason, outcome, standing
from reports.targets import Target

MAX_LOG = 8000
"""Characters from the end of a log. results.json has all of it."""
VALUES_A_PIECE = 100
ID_MARK = "\0"
"""Stands for the case id in a rerun command, so that the commands of a run are one value."""


def _log(result: Result) -> str:
    cut = len(result.log) > MAX_LOG
    return f"[the start is in results.json]\n{result.log[-MAX_LOG:]}" if cut else result.log


_DETAILS = ("mismatches", "not_judged", "rejected_by", "wrong_if", "at_fault", "output_errors", "diverges_at")
"""What only an open case shows."""

_COLUMNS: dict[str, Callable[[Result], object]] = {
    "id": lambda result: result.id,
    "op": lambda result: result.op,
    "mode": lambda result: result.mode,
    "dtype": lambda result: result.dtype,
    "shapeMode": lambda result: result.shape_mode,
    "outcome": outcome,
    "standing": standing,
    "name": lambda result: result.name,
    "modelOps": lambda result: "\n".join(result.model_ops),
    "reason": lambda result: result.reason,
    "expectation": lambda result: result.expectation,
    "accuracy": lambda result: result.accuracy,
    "latency": lambda result: result.latency,
    "attrs": lambda result: result.attrs,
    "inputShapes": lambda result: result.input_shapes,
    "invalid": lambda result: result.invalid,
    "notes": lambda result: "\n".join(result.notes),
    "details": lambda result: {name: getattr(result, name) for name in _DETAILS},
    "log": _log,
    "rerun": lambda result: result.rerun.replace(result.id, ID_MARK),
}


def page_data(targets: Sequence[Target], diffs: Sequence[Diff]) -> Iterator[bytes]:
    """JSON in pieces. Where most cases fail, the whole would take as much memory as the results."""
    results = [result for target in targets for result in target.results]
    row_of = {id(result): row for row, result in enumerate(results)}
    head = {
        "count": len(results),
        "targets": [_described(target) for target in targets],
        "standings": STANDINGS,
        "comparisons": [diff.title for diff in diffs],
        "changes": [
            [(KINDS.index(c.kind), row_of.get(id(c.after), c.id), c.detail) for c in diff.changes]
            for diff in diffs
        ],
        "kinds": KINDS,
    }
    yield msgspec.json.encode(head).removesuffix(b"}") + b',"columns":{'
    for name, read in _COLUMNS.items():
        yield from _column(name, map(read, results))
        yield b","
    yield from _column("cause", (cause for target in targets for cause in _causes(target)))
    yield b","
    yield from _column("target", (target.label for target in targets for _ in target.results))
    yield b"}}"


def _described(target: Target) -> dict[str, object]:
    environment = target.environment
    return {
        "label": target.label,
        "route": environment.route_label or environment.route,
        "version": target.label.removeprefix(f"{environment.route_label} on "),
        "setup": repr((environment.gpu, sorted(environment.settings.items()))),
    }


def _causes(target: Target) -> Iterator[str]:
    """For each result: its likely cause if it is unexpected, or else the known reason why it did not pass."""
    headlines = {id(cause): cause.headline for cause in target.causes}
    likely = {id(result): headlines[id(cause)] for cause in target.causes for result in cause.results}
    for result in target.results:
        yield known_reason(result) if standing(result) in EXPLAINED else likely.get(id(result), "")


def _column(name: str, values: Iterable[object]) -> Iterator[bytes]:
    codes: dict[bytes, int] = {}
    rows = [codes.setdefault(encoded, len(codes)) for encoded in map(msgspec.json.encode, values)]
    yield b'"%s":{"rows":%s,"values":[' % (name.encode(), msgspec.json.encode(rows))
    distinct = list(codes)
    for start in range(0, len(distinct), VALUES_A_PIECE):
        yield (b"," if start else b"") + b",".join(distinct[start : start + VALUES_A_PIECE])
    yield b"]}"

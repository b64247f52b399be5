"""Counts of results, for the summary tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from reports.results import STATUSES, Accuracy, Result

PARTLY_JUDGED = "partly judged"
OUTCOMES = ("pass", PARTLY_JUDGED, *STATUSES[1:])
FAILURES = ("fail", "error", "crash", "timeout")


def outcome(result: Result) -> str:
    """The status, except that a pass with outputs that were not judged is not called a pass."""
    return PARTLY_JUDGED if result.status == "pass" and result.not_judged else result.status


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    unexpected: int = 0
    worst: Accuracy | None = None
    """The accuracy that is nearest to its bound, or furthest past it."""

    def __str__(self) -> str:
        return ", ".join(f"{self.outcomes[name]:,} {name}" for name in OUTCOMES if self.outcomes[name])


def tally(results: Iterable[Result]) -> Tally:
    results = list(results)
    return Tally(
        Counter(map(outcome, results)),
        sum(result.unexpected for result in results),
        max((result.accuracy for result in results if result.accuracy), key=_severity, default=None),
    )


def tally_by_op(results: Iterable[Result]) -> dict[str, Tally]:
    by_op = defaultdict(list)
    for result in results:
        by_op[result.op].append(result)
    return {op: tally(by_op[op]) for op in sorted(by_op)}


def known_failures(results: Iterable[Result]) -> list[tuple[str, int]]:
    """Each op, status and reason of what did not pass and does not fail the run, with its count."""
    known = (result for result in results if result.status != "pass" and not result.unexpected)
    counts = Counter((r.status, f"{r.op} {r.status}: {r.expectation or r.reason}") for r in known)
    wrong_first = sorted(counts.most_common(), key=lambda each: each[0][0] == "unsupported")
    return [(text, count) for (_, text), count in wrong_first]


def _severity(accuracy: Accuracy) -> tuple[float, float, float]:
    error = math.inf if accuracy.max_ulp is None else accuracy.max_ulp
    share = error / accuracy.bound_ulp if accuracy.bound_ulp else math.inf if error else 0.0
    return share, error, accuracy.bound_ulp

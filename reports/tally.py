"""Counts of results, for the summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reports.results import STATUSES, Result
from reports.wording import counted, share_of_bound, some_of

PARTLY_JUDGED = "partly judged"
OUTCOMES = ("pass", PARTLY_JUDGED, *STATUSES[1:])
FAILURES = ("fail", "error", "crash", "timeout")
EXPLAINED = ("known wrong", "declined", "unavailable")
STANDINGS = ("unexpected", "known wrong", PARTLY_JUDGED, "declined", "pass", "unavailable")
"""By how much they ask for a reader's attention."""


def outcome(result: Result) -> str:
    """The status, except that a pass with outputs that were not judged is not called a pass."""
    return PARTLY_JUDGED if result.status == "pass" and result.not_judged else result.status


def standing(result: Result) -> str:
    """What a result means to a reader. No converter could pass a case that is unavailable."""
    if result.unexpected:
        return "unexpected"
    if result.status == "unsupported":
        return "unavailable" if result.lacking else "declined"
    return "known wrong" if result.status in FAILURES else outcome(result)


def known_reason(result: Result) -> str:
    return result.expectation or result.reason


@dataclass(frozen=True)
class Tally:
    outcomes: Counter[str]
    standings: Counter[str]

    @property
    def unexpected(self) -> int:
        return self.standings["unexpected"]

    def __str__(self) -> str:
        order = sorted(STANDINGS, key=lambda name: name != "pass")
        counts = [f"{self.standings[name]:,} {name}" for name in order if self.standings[name]]
        return ", ".join(counts) or "no results"


def tally(results: Sequence[Result]) -> Tally:
    return Tally(Counter(map(outcome, results)), Counter(map(standing, results)))


def least_accurate(results: Iterable[Result]) -> Result | None:
    """The one that is nearest to its bound, or furthest past it."""

    def severity(result: Result) -> tuple[float, bool]:
        return (result.accuracy.share, result.accuracy.max_abs != 0) if result.accuracy else (-1, False)

    return max(results, key=severity, default=None)


def op_table(results: Sequence[Result]) -> list[list[str]]:
    """Headings, a row for each op, and the total."""
    by_op = defaultdict(list)
    for result in results:
        by_op[result.op].append(result)
    present = {"pass", "fail", *map(outcome, results)}
    shown = [name for name in OUTCOMES if name in present]

    def row(name: str, members: Sequence[Result]) -> list[str]:
        counts, worst = tally(members), least_accurate(members)
        numbers = [*(counts.outcomes[each] for each in shown), counts.unexpected]
        error = share_of_bound(worst.accuracy) if worst and worst.accuracy else ""
        return [name, *(f"{number:,}" for number in numbers), error]

    rows = [row(op, by_op[op]) for op in sorted(by_op)]
    return [["op", *shown, "unexpected", "error / bound"], *rows, row("total", results)]


@dataclass(frozen=True)
class Known:
    """One reason why cases do not pass, and do not fail the run."""

    reason: str
    ops: Counter[str]

    @property
    def extent(self) -> str:
        ops = some_of(sorted(self.ops)) if len(self.ops) <= 3 else counted(len(self.ops), "op")
        return f"{self.ops.total():,} of {ops}"

    def __str__(self) -> str:
        return f"{self.extent}: {self.reason}"


def known_reasons(results: Iterable[Result]) -> dict[str, list[Known]]:
    """For each standing in EXPLAINED that occurs, its reasons, each once and the most common first."""
    found: dict[str, dict[str, Counter[str]]] = {name: defaultdict(Counter) for name in EXPLAINED}
    for result in results:
        if (name := standing(result)) in found:
            found[name][known_reason(result)][result.op] += 1
    return {
        name: sorted((Known(*each) for each in reasons.items()), key=lambda known: -known.ops.total())
        for name, reasons in found.items()
        if reasons
    }

"""Whether runs went as expected, which is what their exit status says. The gate asks more of a release."""

from collections.abc import Sequence
from dataclasses import dataclass

from reports.results import has_verdict
from reports.tally import outcome
from reports.targets import Target
from reports.wording import counted


@dataclass(frozen=True)
class Verdict:
    good: bool
    headline: str
    problems: list[str]
    """What is wrong, beside the unexpected results."""


def verdict_on(targets: Sequence[Target]) -> Verdict:
    unexpected = sum(target.tally.unexpected for target in targets)
    total = counted(sum(len(target.results) for target in targets), "result")
    gaps = [f"{target.label}: {gap}" for target in targets for gap in target.gaps()]
    stale = [f"{t.label}: stale expectation: {entry}" for t in targets for entry in t.stale_expectations]
    missing_shards = [f"{target.label}: {gap}" for target in targets for gap in target.missing_shards()]
    # One shard's own report is whole as it is. A merge that lacks a shard is not.
    if sum(len(target.runs) for target in targets) > 1:
        gaps += missing_shards
    idle = [
        f"{target.label}: every case is unsupported, so the run shows nothing"
        for target in targets
        if target.results and not has_verdict(target.results) and not any(target.missing_shards())
    ]
    faults = [
        f"{unexpected:,} unexpected" if unexpected else "",
        counted(len(stale), "stale expectation") if stale else "",
        "incomplete" if gaps or not targets else "",
        "nothing checked" if idle else "",
    ]
    total += _model_coverage(targets)
    if known := sum(bool(result.finding) for target in targets for result in target.results):
        total += f", {known:,} known to be wrong"
    if any(faults):
        return Verdict(False, f"Failed: {total}, {', '.join(filter(None, faults))}", gaps + stale + idle)
    return Verdict(True, f"As expected: {total}", [])


def _model_coverage(targets: Sequence[Target]) -> str:
    """An op has passed if all of its results have, on every target."""
    ops: dict[tuple[str, str], bool] = {}
    for target in targets:
        path = next((each for each in target.filters if each.startswith("--model")), "")
        for result in target.results:
            for label in result.model_ops:
                ops[path, label] = ops.get((path, label), True) and outcome(result) == "pass"
    return f" for {counted(len(ops), 'model op')} ({sum(ops.values()):,} passed)" if ops else ""

"""The line that every report opens or ends on. It describes the runs; the gate decides on a release."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reports.results import Result, has_verdict
from reports.tally import PARTLY_JUDGED, outcome
from reports.targets import Target
from reports.wording import counted, error_and_share, some_of

WITHOUT_CONVERTERS = ("paddle", "reference")


@dataclass(frozen=True)
class Verdict:
    good: bool
    headline: str
    problems: list[str]
    """What is wrong, beside the unexpected results."""
    caveats: list[str]
    """What a good verdict does not show."""


def verdict_on(targets: Sequence[Target]) -> Verdict:
    unexpected = sum(target.tally.unexpected for target in targets)
    total = counted(sum(len(target.results) for target in targets), "result")
    gaps = [f"{target.label}: {gap}" for target in targets for gap in target.gaps()]
    stale = [f"{t.label}: stale expectation: {entry}" for t in targets for entry in t.stale_expectations]
    missing_shards = [f"{target.label}: {gap}" for target in targets for gap in target.missing_shards()]
    caveats = [f"{target.label}: {caveat}" for target in targets for caveat in _caveats(target)]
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
        return Verdict(
            False, f"Failed: {total}, {', '.join(filter(None, faults))}", gaps + stale + idle, caveats
        )
    return Verdict(True, f"As expected: {total}", [], caveats)


def _model_coverage(targets: Sequence[Target]) -> str:
    """An op has passed if all of its results have, on every target."""
    ops: dict[tuple[str, str], bool] = {}
    for target in targets:
        path = next((each for each in target.filters if each.startswith("--model")), "")
        for result in target.results:
            for label in result.model_ops:
                ops[path, label] = ops.get((path, label), True) and outcome(result) == "pass"
    return f" for {counted(len(ops), 'model op')} ({sum(ops.values()):,} passed)" if ops else ""


def _notes(results: Sequence[Result]) -> Iterator[str]:
    """A note that differs between results is given once, with the ops that have it."""
    by_phrase: dict[str, list[tuple[str, Result]]] = defaultdict(list)
    for result in results:
        for note in result.notes:
            by_phrase[note.partition(": ")[0]].append((note, result))
    for phrase, noted in by_phrase.items():
        labels = list(dict.fromkeys(label for _, result in noted for label in result.model_ops))
        if not labels or (len(noted) == len(results) and len({note for note, _ in noted}) == 1):
            yield noted[0][0]
        else:
            yield f"{phrase} for {counted(len(labels), 'op')}: {some_of(labels, 8)}"
    for result in results:
        for name, accuracy in result.output_errors.items():
            if name.startswith("output"):
                yield f"{result.id}: {name} {error_and_share(accuracy)}"


def _caveats(target: Target) -> Iterator[str]:
    environment = target.environment
    if environment.evidence != "measured":
        yield f"the results are {environment.evidence}, not measured on hardware"
    if environment.backend in WITHOUT_CONVERTERS:
        yield "this backend tests the references, and no converter"
    if target.known_wrong:
        yield f"this route is not right: {target.known_wrong}"
    for title in dict.fromkeys(title for run in target.runs for title in run.mended):
        yield f"mended, since no case shows it now: {title}"
    tested = {result.op for result in target.results}
    for op, file in environment.converters.items():
        yield f"the converter for {op} is from {file}" + ("" if op in tested else ", and no case ran it")
    yield from environment.notices_of_references()
    own = [result for result in target.results if result.invalid and result.mode != "invalid"]
    if rejected := sum(result.status == "pass" for result in own):
        yield f"{counted(rejected, 'case')} passed by being rejected as invalid, with no output to check"
    for what, count in Counter((r.op, r.wrong_if) for r in target.results if r.wrong_if).items():
        yield f"{counted(count, 'case')} of {what[0]} would fail if {what[1]}, which NVIDIA allows"
    if target.results and not target.tally.outcomes["pass"]:
        yield "no case passed"
    if target.narrowing_filters:
        yield f"filtered by {' '.join(target.narrowing_filters)}"
    yield from _notes(target.results)
    if len(target.runs) == 1 and (shard := target.runs[0].selection.shard):
        yield "only shard {}/{}".format(*shard)
    if unchecked := [each for each in target.results if each.model_ops and each.status == "unsupported"]:
        count, names = (
            len({label for each in unchecked for label in each.model_ops}),
            sorted({each.op for each in unchecked}),
        )
        yield f"not shown to convert: {counted(count, 'op')} of the model ({some_of(names, 20)})"
    if partly := target.tally.outcomes[PARTLY_JUDGED]:
        yield f"{counted(partly, 'case')} passed with outputs that were not judged"

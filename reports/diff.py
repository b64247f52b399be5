"""What changed since a baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from reports.results import Environment, Latency, Result, Run
from reports.tally import FAILURES, PARTLY_JUDGED, outcome
from reports.targets import Target
from reports.timing import is_only_for_timing
from reports.wording import counted

SLOWER_PERCENT = 10.0
LUCK_PERCENT = 50.0
"""The builder picks kernels by noisy timings, so two builds of one network were seen 18% apart."""

Kind = Literal[
    "newly failing",
    "new and failing",
    "newly unsupported",
    "no longer judged",
    "missing",
    "slower",
    "otherwise changed",
    "fixed",
    "new",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
WORSE: tuple[Kind, ...] = ("newly failing", "newly unsupported", "no longer judged", "missing", "slower")


@dataclass(frozen=True, slots=True)
class Change:
    kind: Kind
    id: str
    before: Result | None
    after: Result | None

    @property
    def detail(self) -> str:
        old, new = (each and each.latency for each in (self.before, self.after))
        if self.kind == "slower" and old and new:
            return f"{old.median_us:.2f} to {new.median_us:.2f} us, {new.median_us / old.median_us - 1:+.0%}"
        was, now = (outcome(each) if each else "absent" for each in (self.before, self.after))
        if was == now and self.after and self.kind == "otherwise changed":
            return f"{now}, {'now' if self.after.unexpected else 'no longer'} unexpected"
        return f"{was} to {now}"


@dataclass
class Diff:
    baseline: Target
    target: Target | None
    """None where nothing now stands for the baseline's backend and version."""
    changes: list[Change] = field(default_factory=list)
    unlucky: list[Change] = field(default_factory=list)
    """Slower, though the builder was given just the same."""
    timings_compared: int = 0
    timings_not_compared: Counter[str] = field(default_factory=Counter)
    """How many, for each reason."""
    obstacle: str = ""
    """Why no case was compared."""

    @property
    def title(self) -> str:
        return f"{self.target.label if self.target else 'nothing'} against baseline {self.baseline.label}"

    def of_kind(self, kind: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    def latency_notes(self) -> list[str]:
        obstacles = self.timings_not_compared.items()
        return [f"could not compare the latency of {counted(n, 'case')}: {why}" for why, n in obstacles]


def compare(
    targets: Sequence[Target], baseline: Sequence[Target], slower_percent: float = SLOWER_PERCENT
) -> list[Diff]:
    return [_diff(old, new, slower_percent) for old, new in _pairs(targets, baseline)]


def same_version(one: Target, other: Target) -> bool:
    return one.environment.label == other.environment.label


def _same_kind(one: Target, other: Target) -> bool:
    first, second = one.environment, other.environment
    return (first.route, first.backend) == (second.route, second.backend)


def _pairs(targets: Sequence[Target], baseline: Sequence[Target]) -> Iterator[tuple[Target, Target | None]]:
    """Each model is paired apart, and so are the runs of no model."""
    models = dict.fromkeys(old.model for old in baseline)
    for model in models:
        olds = [old for old in baseline if old.model == model]
        news = [new for new in targets if new.model == model]
        moved = (new for new in targets if new.model not in models and _same_ops(olds[0], new))
        yield from _pairs_by_version(news or list(moved), olds)


def _same_ops(one: Target, other: Target) -> bool:
    """A model may be read from another path than last time."""
    first, second = (
        {(label, result.dtype) for result in target.results for label in result.model_ops}
        for target in (one, other)
    )
    return bool(first) and first == second


def _pairs_by_version(
    targets: Sequence[Target], baseline: Sequence[Target]
) -> Iterator[tuple[Target, Target | None]]:
    """Pair equal versions, by their filters if they can be. One version lost and one gained is an upgrade."""
    dropped = [old for old in baseline if not any(same_version(old, new) for new in targets)]
    added = [new for new in targets if not any(same_version(old, new) for old in baseline)]
    for old in baseline:
        if old not in dropped:
            peers = [new for new in targets if same_version(old, new)]
            alike = [new for new in peers if new.filters == old.filters]
            yield from ((old, new) for new in alike or peers)
            continue
        successors = [new for new in added if _same_kind(old, new)]
        alone = sum(_same_kind(old, other) for other in dropped) == 1
        yield old, successors[0] if alone and len(successors) == 1 else None


def _diff(old: Target, new: Target | None, slower_percent: float) -> Diff:
    diff = Diff(old, new)
    if new and old.matrix and new.matrix and old.matrix != new.matrix:
        age = "an earlier" if old.matrix < new.matrix else "a later"
        diff.obstacle = f"the baseline is of {age} matrix, whose case ids differ: make a new baseline"
        return diff
    runs = new.runs if new else []
    current = {result.id: (result, run.environment) for run in runs for result in run.results}
    leaves_out_timing = bool(new) and not any(run.selection.latency or _is_of_files(run) for run in runs)
    for run in old.runs:
        for before in run.results:
            if before.id not in current:
                if leaves_out_timing and is_only_for_timing(before.id):
                    diff.timings_not_compared["timed only in the baseline"] += 1
                else:
                    diff.changes.append(Change("missing", before.id, before, None))
                continue
            after, environment = current[before.id]
            if kind := _change_of_outcome(before, after):
                diff.changes.append(Change(kind, before.id, before, after))
            if before.latency and after.latency:
                if obstacle := _obstacle(before.latency, after.latency, run.environment, environment):
                    diff.timings_not_compared[obstacle] += 1
                    continue
                diff.timings_compared += 1
                if _slower(before.latency, after.latency, slower_percent):
                    changes = diff.unlucky if _is_luck(before.latency, after.latency) else diff.changes
                    changes.append(Change("slower", before.id, before, after))
            elif before.latency:
                diff.timings_not_compared["timed only in the baseline"] += 1
            elif after.latency:
                diff.timings_not_compared["not timed in the baseline"] += 1
    earlier = {result.id for result in old.results}
    for after, _ in current.values():
        if after.id not in earlier:
            kind = "new and failing" if after.unexpected or after.status in FAILURES else "new"
            diff.changes.append(Change(kind, after.id, None, after))
    return diff


def _is_of_files(run: Run) -> bool:
    return any(each.startswith(("--cases ", "--model ")) for each in run.selection.filters)


def _change_of_outcome(before: Result, after: Result) -> Kind | None:
    was, now = outcome(before), outcome(after)
    if now == PARTLY_JUDGED and set(after.not_judged) - set(before.not_judged):
        return "no longer judged"
    if was == now:
        return None if before.unexpected == after.unexpected else "otherwise changed"
    if now in FAILURES and was not in FAILURES:
        return "newly failing"
    if now == "unsupported":
        return "newly unsupported"
    return "fixed" if now == "pass" else "otherwise changed"


def _obstacle(old: Latency, new: Latency, was: Environment, now: Environment) -> str:
    if not was.gpu or not now.gpu:
        return "the GPU model is not recorded"
    if was.gpu != now.gpu:
        return f"the GPU was {was.gpu} and is {now.gpu}"
    if was.settings != now.settings:
        names = sorted({name for name, _ in was.settings.items() ^ now.settings.items()})
        return f"the builder settings differ in {', '.join(names)}"
    if old.method != new.method:
        return f"the method was {old.method} and is {new.method}"
    return "" if old.median_us > 0 and new.median_us > 0 else "a median is not positive"


def _slower(old: Latency, new: Latency, percent: float) -> bool:
    beyond_noise = new.p5_us > old.p95_us
    return beyond_noise and new.median_us > old.median_us * (1 + percent / 100)


def _is_luck(old: Latency, new: Latency) -> bool:
    return bool(old.built_from) and old.built_from == new.built_from and not _slower(old, new, LUCK_PERCENT)

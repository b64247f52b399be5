"""Whether results are good enough to release on. It fails closed: what is not shown to be right shuts it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reports.diff import WORSE, Change, Diff, compare, same_version
from reports.notes import STAND_INS, Note, notes_on, notes_on_filters, with_subjects
from reports.policy import Policy
from reports.results import BUILT_IN_ROUTE, Run
from reports.targets import Target, targets_of
from reports.wording import counted, some_of

ON_HARDWARE = ("tensorrt", "paddle-trt")
"""With STAND_INS, the backends whose results say something about a converter or a kernel."""


@dataclass(frozen=True)
class Finding:
    text: str
    shuts: bool = True
    subject: str = ""
    is_cause: bool = False
    """Whether it is one likely cause of unexpected results. Reports list those apart."""

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}" if self.subject else self.text


@dataclass(frozen=True)
class Decision:
    """The gate's command and every report show this one, so they cannot disagree."""

    targets: list[Target]
    diffs: list[Diff]
    findings: list[Finding]
    """Every reason to shut the gate, and every note on what it let through or could not check."""
    basis: str

    @property
    def is_open(self) -> bool:
        return not any(finding.shuts for finding in self.findings)

    @property
    def headline(self) -> str:
        return "Fit to release on" if self.is_open else "Not fit to release on"

    @property
    def reasons(self) -> list[str]:
        """In brief: the unexpected results are one reason, and so is what several targets share."""
        reasons = self._said([each for each in self.findings if each.shuts and not each.is_cause])
        if causes := sum(each.is_cause for each in self.findings):
            results = counted(sum(target.tally.unexpected for target in self.targets), "unexpected result")
            reasons.insert(0, f"{results}, from {counted(causes, 'likely cause')}")
        return reasons

    @property
    def notes(self) -> list[str]:
        return self._said([each for each in self.findings if not each.shuts])

    def _said(self, findings: Sequence[Finding]) -> list[str]:
        return list(with_subjects(((each.subject, each.text) for each in findings), self.targets).values())


def judge(runs: Sequence[Run], baseline: Sequence[Run], policy: Policy) -> Decision:
    targets, old_targets = targets_of(runs), targets_of(baseline)
    findings = list(_coverage(targets, policy))
    for target in targets:
        findings += _labelled(target.label, _of_results(target, policy))
    for target in old_targets:
        findings += _labelled(
            f"baseline {target.label}", _of_extent(target, notes_on_filters(target), policy)
        )
    diffs = compare(targets, old_targets, policy.latency.threshold_percent)
    for diff in diffs:
        findings += _labelled((diff.target or diff.baseline).label, _of_changes(diff, policy))
    for target in targets:
        if not any(diff.target is target for diff in diffs):
            shuts = policy.latency.required and _tests_converters(target)
            findings.append(
                Finding("no baseline, so neither cases nor latency were compared", shuts, target.label)
            )
    rules = "the default policy" if policy == Policy() else "the given policy"
    return Decision(
        targets, diffs, findings, f"by {rules}, {'against the' if baseline else 'with no'} baseline"
    )


def _labelled(label: str, findings: Iterator[Finding]) -> list[Finding]:
    return [replace(finding, subject=label) for finding in findings]


def _tests_converters(target: Target) -> bool:
    return target.environment.backend in (*ON_HARDWARE, *STAND_INS)


def _is_version(target: Target, wanted: str) -> bool:
    route, _, rest = wanted.rpartition(" on ")
    backend, _, version = rest.rpartition(" ")
    environment = target.environment
    if environment.route != (route or BUILT_IN_ROUTE):
        return False
    right_backend = environment.backend == backend if backend else _tests_converters(target)
    return right_backend and f"{environment.version}.".startswith(f"{version}.")


def _coverage(targets: Sequence[Target], policy: Policy) -> Iterator[Finding]:
    found = ", ".join(target.label for target in targets) or "nothing"
    if not any(map(_tests_converters, targets)):
        yield Finding(f"no converter was tested: the results are of {found}")
    for wanted in policy.required_versions:
        if not any(_is_version(target, wanted) for target in targets):
            yield Finding(f"required version {wanted} is missing: the results are of {found}")
    commits = defaultdict(set)
    for environment in (run.environment for target in targets for run in target.runs):
        if environment.commit:
            commits[environment.backend].add(environment.commit)
    for backend, seen in commits.items():
        if len(seen) > 1:
            yield Finding(f"{backend}: the runs are of different commits: {', '.join(sorted(seen))}")
        elif (commit := seen.pop()).endswith("-dirty"):
            yield Finding(f"{backend}: the converters had uncommitted changes ({commit})", shuts=False)


def _of_extent(target: Target, notes: Iterator[Note], policy: Policy) -> Iterator[Finding]:
    yield from map(Finding, [*target.gaps(), *target.missing_shards()])
    if len(target.runs) > 1 and not target.runs[0].selection.fingerprint:
        yield Finding("the shards have no fingerprint, so they may be of different runs")
    for note in notes:
        yield Finding(note.text, shuts=bool(note.needs) and not getattr(policy, note.needs))


def _of_results(target: Target, policy: Policy) -> Iterator[Finding]:
    yield from _of_extent(target, notes_on(target), policy)
    for cause in target.causes:
        yield Finding(f"unexpected: {cause.headline}, such as {cause.example.id}", is_cause=True)
    for entry in target.stale_expectations:
        yield Finding(f"stale expectation: {entry}")
    # A converter that rejects everything passes every invalid case.
    if target.results and not any(r.status == "pass" and not r.invalid for r in target.results):
        yield Finding("no valid case passed")


def _of_changes(diff: Diff, policy: Policy) -> Iterator[Finding]:
    if diff.target is None or not same_version(diff.baseline, diff.target):
        retired = any(_is_version(diff.baseline, version) for version in policy.retired_versions)
        state = "retired" if retired else "missing, and not in retired_versions"
        what = "run" if diff.baseline.model else "version"
        yield Finding(f"the baseline's {what}, {diff.baseline.label}, is {state}", shuts=not retired)
    if diff.target is None:
        return
    if diff.obstacle:
        yield Finding(diff.obstacle)
        return
    if lost := diff.baseline.environment.converters.keys() - diff.target.environment.converters.keys():
        yield Finding(f"the baseline ran your converters for {some_of(sorted(lost))}, and this run did not")
    worse: dict[str, list[Change]] = defaultdict(list)
    accepted, patterns = [], policy.accepted_patterns()
    for change in diff.changes:
        if change.kind in WORSE and change.before and change.before.status == "pass":
            if any(pattern.match(change.id) for pattern in patterns):
                accepted.append(change)
            else:
                worse[change.kind].append(change)
    for kind, changes in worse.items():
        cases = counted(len(changes), "case")
        yield Finding(f"{kind}: {cases} that passed in the baseline: {_examples(changes)}")
    if accepted:
        text = f"accepted_changes covers {counted(len(accepted), 'change')}: {_examples(accepted)}"
        yield Finding(text, shuts=False)
    if added := diff.of_kind("new and failing"):
        text = f"new and failing: {counted(len(added), 'case')} that the baseline lacks: {_examples(added)}"
        yield Finding(text, shuts=False)
    yield from _of_timings(diff, policy.latency.required and _tests_converters(diff.target))


def _of_timings(diff: Diff, required: bool) -> Iterator[Finding]:
    for note in diff.latency_notes():
        yield Finding(note, shuts=required)
    if diff.unlucky:
        cases = counted(len(diff.unlucky), "case")
        yield Finding(f"slower by the builder's luck: {cases}: {_examples(diff.unlucky)}", shuts=False)
    if diff.timings_compared:
        yield Finding(f"compared the latency of {counted(diff.timings_compared, 'case')}", shuts=False)
    elif not diff.timings_not_compared:
        yield Finding("could not compare latency: no case is timed", shuts=required)


def _examples(changes: Sequence[Change]) -> str:
    return some_of([f"{change.id} ({change.detail})" for change in changes])

"""One run of the fuzzer."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from conformance.cases.case import Case
from conformance.execution.runner import Runner
from conformance.fuzz.findings import Findings
from conformance.repro.shrink import FAILING, Failure, Shrinker, kind_of
from conformance.runs.options import Target
from reports.causes import Cause, group
from reports.results import Result

BATCH = 16
SHRINKING_SHARE = 0.25
"""Of the time, once something has failed."""
SHRUNK_PER_CAUSE = 3


@dataclass
class Campaign:
    runner: Runner
    target: Target
    findings: Findings
    results: list[Result] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    """By the id of the case as it was drawn. Shrinking replaces the values."""

    def run(self, cases: Iterator[Case], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for case, result in self._outcomes(cases):
            self.results.append(result)
            if result.status in FAILING:
                result.unexpected = True
                self.failures[case.id] = Failure(case, result)
                self.findings.add(case)
            if time.monotonic() >= deadline - (SHRINKING_SHARE * seconds if self.failures else 0):
                break
        self._shrink(deadline)

    def _outcomes(self, cases: Iterator[Case]) -> Iterator[tuple[Case, Result]]:
        while batch := {case.id: case for case in itertools.islice(cases, BATCH)}:
            yield from ((batch[result.id], result) for result in self.runner.run(batch.values()))

    def examples(self, cause: Cause) -> list[Failure]:
        """The smallest failure of each kind, for a few kinds."""
        by_kind: dict[tuple[str, str], Failure] = {}
        for failure in sorted((self.failures[result.id] for result in cause.results), key=_size):
            by_kind.setdefault(kind_of(failure.result), failure)
        return list(by_kind.values())[:SHRUNK_PER_CAUSE]

    def _shrink(self, deadline: float) -> None:
        turns = itertools.zip_longest(*map(self.examples, group(self.results)))
        for failure in filter(None, itertools.chain.from_iterable(turns)):
            shrinker = Shrinker(self.runner, self.target, failure)
            try:
                shrinker.shrink((deadline - time.monotonic()) / 2)
            finally:
                case, result = shrinker.smallest.case, shrinker.smallest.result
                saved = msgspec.structs.replace(result, id=self.findings.add(case))
                self.failures[failure.case.id] = Failure(case, saved)


def _size(failure: Failure) -> int:
    return sum(map(math.prod, failure.case.input_shapes.values()))

"""One run, from its selection to its reports. The command and the pytest plugin drive it."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence

from conformance.cases.case import Case, by_engine
from conformance.execution.runner import Runner
from conformance.runs.ledger import Ledger
from conformance.runs.options import Scope, Target
from conformance.runs.selection import plan
from reports import folder
from reports.errors import UsageError
from reports.results import Environment, Result, Run


class Session:
    def __init__(self, target: Target, scope: Scope, keyword: str, will_run: bool = False) -> None:
        """If it `will_run` its cases here, the workers start as soon as their number is known."""
        self._target, self._scope = target, scope
        self._held = contextlib.ExitStack()
        self._started: Runner | None = None
        try:
            if scope.out:
                self._held.enter_context(folder.claimed(scope.out))
                folder.mark_outdated(scope.out)
            if will_run and not (keyword or scope.dtype or target.cases or target.model):
                self._start(sys.maxsize)  # An op has engines for them all.
            self.plan = plan(target, scope, keyword)
            self._groups = {group[0].engine: group for group in by_engine(self.plan.cases)}
            if will_run and self._groups:
                self._start(len(self._groups))
        except BaseException:
            self.close()
            raise
        self._stream: Iterator[Result] = iter(())
        self._environment: Environment | None = None
        self._has_timed = False

    def _start(self, engines: int) -> Runner:
        if not self._started:
            self._started = Runner(self._target, self._scope.jobs, engines)
            self._held.callback(self._started.close)
        return self._started

    @property
    def _runner(self) -> Runner:
        return self._start(len(self._groups))

    @functools.cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._target, self._scope, self.plan, self._environment or self._runner.environment())

    @property
    def has_ledger(self) -> bool:
        return "ledger" in vars(self)

    def narrow_to(self, cases: list[Case]) -> None:
        """For what pytest selects by its own means, such as node ids and --last-failed."""
        if len(cases) < len(self.plan.cases):
            self.plan.cases[:] = cases
            self.plan.selection.planned = len(cases)
            self.plan.selection.filters.append("pytest's selection")
            self._groups = {group[0].engine: group for group in by_engine(cases)}

    def close(self) -> None:
        self._held.close()

    def to_run(self, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if case.id not in self.ledger.results]

    def to_time(self) -> list[Case]:
        """One case of each model-sized engine, if it passed and no case of its engine went wrong."""
        results = self.ledger.results
        return [
            case
            for group in self._groups.values()
            if all(each.id in results and not results[each.id].unexpected for each in group)
            for case in group
            if case.timed and results[case.id].status == "pass" and not results[case.id].latency
        ]

    def run(self, cases: Sequence[Case], timed: bool = False) -> Iterator[Result]:
        ledger = self.ledger
        self._has_timed |= timed
        for result in self._runner.run(cases, timed) if cases else ():
            ledger.add(result)
            yield result

    def result_of(self, case: Case, upcoming: Sequence[Case] | None) -> Result:
        """Wait for one result, while the workers go on with `upcoming`, or else with the case's engine."""
        while case.id not in self.ledger.results:
            if next(self._stream, None) is None:
                self._stream = self.run(self.to_run(upcoming or self._groups[case.engine]))
        return self.ledger.results[case.id]

    def timed_result_of(self, case: Case) -> Result:
        """The result with its latency, or else the one that kept its engine from being timed."""
        if not self._has_timed:
            engines = {each.engine for each in self.plan.cases if each.timed}
            self.narrow_to([each for each in self.plan.cases if each.engine in engines])
            list(self.run(self.to_run(self.plan.cases)))
            list(self.run(self.to_time(), timed=True))
        results = [self.ledger.results[each.id] for each in self._groups[case.engine]]
        return next((each for each in results if each.unexpected), self.ledger.results[case.id])

    def gather(self, environment: Environment, result: Result) -> None:
        """Take in a result from another process."""
        self._environment = self._environment or environment
        if environment != self._environment:
            raise UsageError(f"one run has one environment, not both {self._environment} and {environment}")
        self.ledger.add(result)

    def finish(self, interrupted: bool = False) -> Run:
        if self._scope.latency and not interrupted and not self._has_timed:
            list(self._stream)
            list(self.run(self.to_time(), timed=True))
        self.ledger.run.engine_seconds = self._started.engine_seconds() if self._started else {}
        return self.ledger.finish(interrupted)

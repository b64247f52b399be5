"""A run's results: expectations applied, kept on disk as they come, and reported at the end."""

import datetime
import shlex
import time

from conformance.backends.traits import TRAITS, those_with
from conformance.cases.case import MIXED, op_in
from conformance.judging import expectations
from conformance.ops import records
from conformance.routes import faults
from conformance.runs.options import Scope, Target, arguments
from conformance.runs.selection import Plan
from reports import folder
from reports.errors import UsageError
from reports.files import FILES, write_reports
from reports.reading import read_runs
from reports.results import Environment, Result, Run
from reports.timing import is_only_for_timing
from reports.writing import Appender, write_run

RERUN_OUT = "results/rerun"
"""Where a rerun writes, so that it does not replace the run that it came from."""


class Ledger:
    def __init__(self, target: Target, scope: Scope, plan: Plan, environment: Environment) -> None:
        out = scope.out
        if scope.latency and not TRAITS[environment.backend].measures_latency:
            raise UsageError(
                f"only the {those_with('measures_latency')} backend measures latency, not {environment.label}"
            )
        if scope.latency and not any(case.timed for case in plan.cases) and not plan.selection.shard:
            raise UsageError(
                "--latency times the matrix's *-static-model* cases or a --whole model, and none is selected"
            )
        if scope.latency and "cuda-bindings" not in environment.versions:
            raise UsageError("--latency needs CUDA graphs: pip install 'cuda-bindings<13'")
        ops = set(map(op_in, plan.all_ids))
        self._is_model = bool(target.model)
        self._on_matrix = not (target.cases or target.model)
        if self._on_matrix:
            ops.update(records())  # The matrix has them all, though --op builds only a part of it.
        if (own := environment.converters | environment.references) and not ops & own.keys():
            raise UsageError(f"{target.converters}: no case has the op {' or '.join(own)}")
        users = expectations.read(scope.expectations) if scope.expectations else []
        self._expectations = expectations.Expectations(
            users, environment, on_matrix=self._on_matrix, may_decline=bool(target.cases)
        )
        self._plan, self._out, self._began = plan, out, time.monotonic()
        started = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
        self.run = Run(
            environment=environment, selection=plan.selection, command=target.command, started=started
        )
        self._rerun_ending = shlex.join(
            [*arguments(Scope(expectations=scope.expectations)), "--out", RERUN_OUT]
        )
        self.results: dict[str, Result] = {}
        if scope.resume:
            self._resume()
        self._appender = None
        if out:
            for name in FILES:  # They would describe an earlier run if this one were killed.
                (out / name).unlink(missing_ok=True)
            self.run.results = list(self.results.values())
            self._appender = Appender(self.run, out / "results.json")
            folder.unmark_outdated(out)

    def _resume(self) -> None:
        if not self._out:
            raise UsageError("--resume needs --out")
        if not (path := self._out / "results.json").exists():
            return
        earlier, *others = read_runs(path)
        earlier.environment.commit = self.run.environment.commit  # The fingerprint speaks for the code.
        if others or earlier.environment != self.run.environment:
            raise UsageError(f"cannot resume {path}: it has another backend, version, GPU, seed or settings")
        if earlier.selection != self.run.selection:
            raise UsageError(
                f"cannot resume {path}: its cases or its code have changed. Run without --resume"
            )
        self.run.started, self.run.seconds = earlier.started, earlier.seconds
        for result in earlier.results:
            self.results[result.id] = self._judged(result)

    def _judged(self, result: Result) -> Result:
        self._expectations.apply(result)
        precision = f" --dtype {result.dtype}" if result.dtype in (MIXED, "fp16") and self._is_model else ""
        selection = f"--op {result.op} -k {shlex.quote(result.id)}"
        result.rerun = f"{self.run.command}{precision} {selection} {self._rerun_ending}"
        return result

    def add(self, result: Result) -> None:
        """A second result for a case, from the latency pass, is kept for the final file."""
        self._judged(result)
        if self._appender and result.id not in self.results:
            self._appender.add(result)
        self.results[result.id] = result

    def finish(self, interrupted: bool = False) -> Run:
        run, plan = self.run, self._plan
        run.results = [self.results[case.id] for case in plan.cases if case.id in self.results]
        run.seconds = round(run.seconds + time.monotonic() - self._began, 3)
        run.complete = not interrupted and len(run.results) == plan.selection.planned
        if not plan.selection.filters:
            run.stale_expectations = self._expectations.stale(plan.all_ids)
        if self._on_matrix and self._expectations.faults:
            left_out = (each for each in plan.all_ids if each not in self.results)
            partial = {op_in(each) for each in left_out if not is_only_for_timing(each)}
            whole = {each.op for each in run.results} - partial
            run.mended = faults.mended(self._expectations.faults, run.results, whole)
        if self._out and self._appender:
            self._appender.close()
            write_run(run, self._out / "results.json")
            write_reports([run], self._out)
        return run

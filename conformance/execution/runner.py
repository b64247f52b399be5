"""Runs cases in worker processes, so that a crash or a hang costs one case."""

import contextlib
import functools
import itertools
import os
import queue
import statistics
import sys
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, cast

import msgspec

from conformance.cases.case import Case, EngineSpec, by_engine
from conformance.execution import machine, store, worker
from conformance.execution.schedule import Schedule
from conformance.execution.supervisor import Died, Supervisor
from conformance.judging.verdict import result_of
from conformance.runs.options import Target
from reports.errors import UsageError
from reports.results import Environment, Result

T = TypeVar("T")
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"
"""Read as a worker imports NumPy. By default each has a thread for every core, and they spin as they wait."""
_decode = msgspec.json.Decoder(Result).decode


class _Journal:
    """Passes on the results of one engine's cases as its worker writes them."""

    def __init__(self, cases: list[Case], files: worker.Files, emit: Callable[[Result], None]) -> None:
        self.pending = deque(cases)
        self._files, self._emit = files, emit
        self._offset, self._last_line = 0, b""

    def read(self) -> None:
        with self._files.journal.open("rb") as journal:
            journal.seek(self._offset)
            *lines, _ = journal.read().split(b"\n")
        for line in lines:
            self._offset += len(line) + 1
            self._last_line = line
            if line.startswith(b"{"):
                case = self.pending.popleft()
                try:
                    result = _decode(line)
                except msgspec.DecodeError as error:
                    result = result_of(case, "error", f"its result cannot be read: {error}")
                self._emit(result)

    def blame(self, error: Exception) -> None:
        self.read()
        if not self.pending or self._last_line == worker.RETIRED:
            return
        # A build knows nothing of the inputs, so it would end the same way for each of the engine's cases.
        in_build = self._last_line == worker.BUILDING
        status, reason = error.status if isinstance(error, Died) else "error", str(error)
        reason += " while the engine was built" if in_build else ""
        log = self._files.log_tail()
        for _ in range(len(self.pending) if in_build else 1):
            self._emit(result_of(self.pending.popleft(), status, reason, log))


class Runner:
    """Each worker has a thread here that feeds it, so that none waits while the caller is busy."""

    def __init__(self, target: Target, jobs: int | None = None, engines: int = sys.maxsize) -> None:
        """Starts the workers. By default there are as many as the machine has room for, up to `engines`."""
        jobs = jobs or max(1, min(engines, machine.default_jobs(target)))
        self._target = target
        self._seconds: dict[EngineSpec, float] = {}
        self._shares_cores = jobs > 1 and _BLAS_THREADS not in os.environ
        if self._shares_cores:
            os.environ[_BLAS_THREADS] = str(max(1, len(os.sched_getaffinity(0)) // jobs))
        self._folder = tempfile.TemporaryDirectory(prefix="trtconform-", ignore_cleanup_errors=True)
        # With a cache of their own, the workers of this run share compiled kernels with each other alone.
        cache = {store.FOLDER_VARIABLE: str(Path(self._folder.name, "cache"))} if target.no_cache else {}
        self._workers = [
            (Supervisor(target.converters, cache | gpu), ThreadPoolExecutor(1))
            for gpu in itertools.islice(itertools.cycle(machine.gpus(target)), jobs)
        ]
        self._starts = [thread.submit(self._start, supervisor) for supervisor, thread in self._workers]

    def close(self) -> None:
        for supervisor, thread in self._workers:
            supervisor.stop()
            thread.shutdown(cancel_futures=True)
        self._folder.cleanup()
        if self._shares_cores:
            os.environ.pop(_BLAS_THREADS, None)

    def _start(self, supervisor: Supervisor) -> Environment:
        with self._files() as files:
            try:
                return supervisor.call(files, worker.describe, self._target)
            except UsageError:
                raise
            except Exception as error:
                message = f"the {self._target.backend} backend did not start: {error}\n{files.log_tail()}"
                raise UsageError(message.strip()) from error

    def environment(self) -> Environment:
        return self._starts[0].result()

    def engine_seconds(self) -> dict[str, float]:
        """By op, the mean of the engines that have run."""
        by_op = defaultdict(list)
        for spec, seconds in self._seconds.copy().items():
            by_op[spec.op].append(seconds)
        return {op: round(statistics.fmean(by_op[op]), 4) for op in sorted(by_op)}

    def call(self, function: Callable[..., T], *args: object) -> T:
        """`function(backend, *args)` in a worker. A crash or a hang raises Died."""
        supervisor, thread = self._workers[0]
        with self._files() as files:
            future = thread.submit(supervisor.call, files, worker.call, self._target, function, args)
            return cast(T, future.result())

    def run(self, cases: Iterable[Case], timed: bool = False) -> Iterator[Result]:
        """One result for each case, as they finish. Timed engines have the GPU to themselves."""
        gpu = self.environment().gpu
        groups = by_engine(cases)
        schedule = Schedule(groups, self._target)
        finished: queue.SimpleQueue[Result | BaseException] = queue.SimpleQueue()

        def emit(spec: EngineSpec, began: float, result: Result) -> None:
            if not timed:
                self._seconds[spec] = time.monotonic() - began
            finished.put(result)

        def serve(supervisor: Supervisor, start: Future[Environment]) -> None:
            # A further worker may find no room, or a GPU other than the one that the results name.
            if start.exception() or start.result().gpu != gpu:
                supervisor.stop()
                return
            try:
                for group in schedule.work():
                    passed_on = functools.partial(emit, group[0].engine, time.monotonic())
                    while group:
                        group = self._run_engine(supervisor, group, timed, passed_on)
            except BaseException as error:
                finished.put(error)

        for (supervisor, thread), start in zip(
            self._workers[:1] if timed else self._workers, self._starts, strict=False
        ):
            thread.submit(serve, supervisor, start)
        try:
            for _ in range(sum(map(len, groups))):
                if isinstance(result := finished.get(), BaseException):
                    raise result
                yield result
        finally:
            schedule.cancel()

    def _run_engine(
        self, supervisor: Supervisor, cases: list[Case], timed: bool, emit: Callable[[Result], None]
    ) -> list[Case]:
        """Returns the cases that a death kept from running."""
        with self._files() as files:
            journal = _Journal(cases, files, emit)
            try:
                supervisor.call(
                    files, worker.run_engine, self._target, files, cases, timed, poll=journal.read
                )
                journal.read()
            except Exception as error:
                if supervisor.is_stopped or isinstance(error, UsageError):
                    raise
                if full := worker.no_room(error, files):
                    raise full from error
                journal.blame(error)
            if len(journal.pending) == len(cases):  # A retry would never end.
                journal.blame(RuntimeError("its worker gave no result"))
            return list(journal.pending)

    def _files(self) -> contextlib.AbstractContextManager[worker.Files]:
        return worker.Files.temporary(self._folder.name)

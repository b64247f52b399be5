"""Runs cases in worker processes, so that a crash or a hang costs one case."""

import itertools
import multiprocessing
import os
import signal
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from pebble import ProcessExpired, ProcessPool

from conformance import worker
from conformance.cases import Case, by_engine
from conformance.options import Target
from conformance.verdict import result_of
from reports.errors import UsageError
from reports.results import Environment, Result, Status

T = TypeVar("T")
_POLL_SECONDS = 0.1
_decode = msgspec.json.Decoder(Result).decode


@dataclass
class _Task:
    """The cases of one engine, and how far their journal has been read."""

    pending: deque[Case]
    files: worker.Files
    offset: int = 0
    last_line: bytes = b""

    def read(self) -> Iterator[Result]:
        with self.files.journal.open("rb") as journal:
            journal.seek(self.offset)
            *lines, _ = journal.read().split(b"\n")
        for line in lines:
            self.offset += len(line) + 1
            self.last_line = line
            if line.startswith(b"{"):
                self.pending.popleft()
                yield _decode(line)


class Runner:
    def __init__(self, target: Target, jobs: int | None = None) -> None:
        """Starts the workers, which get ready while the caller collects its cases."""
        self._target = target
        self._jobs = jobs or min(4, len(os.sched_getaffinity(0)))
        self._folder = tempfile.TemporaryDirectory(prefix="trtconform-", ignore_cleanup_errors=True)
        self._numbers = itertools.count()
        context = multiprocessing.get_context("spawn")  # A forked child cannot use CUDA.
        self._pool = ProcessPool(self._jobs, initializer=worker.prepare, context=context)  # type: ignore[arg-type]
        starts = [self._files() for _ in range(self._jobs)]
        self._starts = [(self._pool.schedule(worker.describe, [target, files]), files) for files in starts]

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()
        self._folder.cleanup()

    def environment(self) -> Environment:
        future, files = self._starts[0]
        try:
            environment: Environment = future.result()
        except UsageError:
            raise
        except Exception as error:
            cause = _death(error, "")[1] if isinstance(error, ProcessExpired) else repr(error)
            message = f"the {self._target.backend} backend did not start: {cause}\n{files.log_tail()}"
            raise UsageError(message.strip()) from error
        return environment

    def call(self, function: Callable[..., T], *args: object) -> T:
        """`function(backend, *args)` in a worker. A crash or a hang raises ProcessExpired."""
        future = self._pool.schedule(worker.call, [self._target, self._files(), function, args])
        return future.result()  # type: ignore[return-value]

    def run(self, cases: Iterable[Case], timed: bool = False) -> Iterator[Result]:
        """One result for each case, as they finish. Timed engines have the GPU to themselves."""
        waiting = deque(by_engine(cases))
        running: dict[Future[None], _Task] = {}
        while waiting or running:
            while waiting and len(running) < (1 if timed else 4 * self._jobs):
                group, files = waiting.popleft(), self._files()
                future = self._pool.schedule(worker.run_engine, [self._target, files, group, timed])
                running[future] = _Task(deque(group), files)
            done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            for future in done or running:
                yield from running[future].read()
            for future in done:
                task = running.pop(future)
                yield from self._casualties(task, future.exception())
                if task.pending:
                    waiting.appendleft(list(task.pending))
                task.files.journal.unlink()
                task.files.log.unlink()

    def _casualties(self, task: _Task, error: BaseException | None) -> Iterator[Result]:
        if not task.pending or task.last_line == worker.RETIRED:
            return
        log = task.files.log_tail()
        status, reason = _death(error, log) if isinstance(error, ProcessExpired) else ("error", repr(error))
        # A build knows nothing of the inputs, so it would end the same way for each of the engine's cases.
        in_build = task.last_line == worker.BUILDING
        for _ in range(len(task.pending) if in_build else 1):
            when = " while the engine was built" if in_build else ""
            yield result_of(task.pending.popleft(), status, reason + when, log)

    def _files(self) -> worker.Files:
        stem = Path(self._folder.name, str(next(self._numbers)))
        files = worker.Files(stem.with_suffix(".jsonl"), stem.with_suffix(".log"))
        files.journal.touch()
        files.log.touch()
        return files


def _death(error: ProcessExpired, log: str) -> tuple[Status, str]:
    if error.exitcode == 1 and worker.TIMED_OUT in log:
        return "timeout", "it ran past --case-timeout"
    if error.exitcode >= 0:
        return "crash", f"the process exited with status {error.exitcode}"
    hint = ", which is how the system ends one that is out of memory" if error.exitcode == -signal.SIGKILL else ""
    return "crash", f"the process died of signal {-error.exitcode} ({signal.strsignal(-error.exitcode)}){hint}"

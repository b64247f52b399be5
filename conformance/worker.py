"""What runs in a worker process, where anything may crash or hang."""

import contextlib
import faulthandler
import functools
import multiprocessing
import os
import pickle
import resource
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from conformance import backends, environment, store
from conformance.backends.base import Backend, DeviceLost, Engine
from conformance.cases import Case, EngineSpec
from conformance.options import Target
from conformance.verdict import errored, judge
from reports.results import Environment

MAX_LOG_BYTES = 8000
START_SECONDS = 600
BUILDING, BUILT, RETIRED = b"building", b"built", b"retired"
"""The journal's lines, results aside. A worker retires when a case has left its process unfit."""
TIMED_OUT = "Timeout ("
"""How faulthandler starts what it writes at a deadline."""


@dataclass(frozen=True)
class Files:
    """What a task leaves on disk as it goes, so that its process's death loses nothing."""

    job: Path
    journal: Path
    log: Path

    def log_tail(self) -> str:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - MAX_LOG_BYTES))
            return log.read().decode(errors="replace")


def prepare(private_cache: Path | None) -> None:
    """With a private cache, the workers of this run share compiled kernels with each other alone."""
    if private_cache:
        os.environ[store.FOLDER_VARIABLE] = str(private_cache)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the workers.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ.setdefault("CUDA_MODULE_LOADING", "LAZY")
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


_backend = functools.cache(backends.create)


def perform(files: Files) -> Any:
    """Do a job, with all that the process prints going to its log."""
    with files.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    faulthandler.enable(2)
    function, args = pickle.loads(files.job.read_bytes())
    return function(*args)


def _start(target: Target) -> Backend:
    with _deadline(START_SECONDS):
        return _backend(target)


@contextlib.contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """faulthandler's watchdog needs no GIL, so it ends a hang in native code too, and says where it was."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def describe(target: Target) -> Environment:
    return environment.complete(_start(target).environment(), target)


def call(target: Target, function: Callable[..., object], args: Sequence[object]) -> object:
    backend = _start(target)
    with _deadline(target.case_seconds):
        return function(backend, *args)


class _Build:
    """Builds an engine at the first call, and gives the same engine or exception at each later one."""

    def __init__(self, build: Callable[[EngineSpec], Engine], spec: EngineSpec, journal: int) -> None:
        self._build, self._spec, self._journal = build, spec, journal
        self._outcome: Engine | BaseException | None = None

    def __call__(self) -> Engine:
        if self._outcome is None:
            os.write(self._journal, BUILDING + b"\n")
            try:
                self._outcome = self._build(self._spec)
            except (Exception, SystemExit) as error:
                self._outcome, self._traceback = error, error.__traceback__
            os.write(self._journal, BUILT + b"\n")
        if isinstance(self._outcome, BaseException):
            raise self._outcome.with_traceback(self._traceback)
        return self._outcome

    @property
    def has_failed(self) -> bool:
        return isinstance(self._outcome, BaseException)

    def close(self) -> None:
        self._outcome = None


def run_engine(target: Target, files: Files, cases: Sequence[Case], timed: bool) -> None:
    """Run cases that share an engine, and append each result to the journal."""
    backend = _start(target)
    with files.journal.open("ab", buffering=0) as journal:
        engine = _Build(backend.build_to_time if timed else backend.build, cases[0].engine, journal.fileno())
        is_poisoned = False
        for case in cases:
            with _deadline(target.case_seconds):
                try:
                    result = judge(case, backend, engine)
                    if timed and result.status == "pass":
                        result.latency = engine().measure(case.engine.moves_data)
                except (Exception, SystemExit) as error:
                    result = errored(case, error)
                    is_poisoned |= isinstance(error, DeviceLost | MemoryError)
                if case is cases[-1] and not is_poisoned:
                    engine.close()  # Before the result is written, so that a crash here has a case to blame.
            sys.stdout.flush()
            if result.status not in ("pass", "unsupported"):
                result.log = files.log_tail() + result.log[-MAX_LOG_BYTES:]
            journal.write(msgspec.json.encode(result) + b"\n")
            # A build that poisons its process would do so again for each of the engine's cases.
            if is_poisoned and (case is cases[-1] or not engine.has_failed):
                os.write(journal.fileno(), RETIRED + b"\n")
                os._exit(1)

"""What runs in a worker process, where anything may crash or hang."""

import contextlib
import ctypes
import errno
import faulthandler
import functools
import math
import multiprocessing
import os
import pickle
import resource
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec

from conformance.backends.base import Backend, DeviceLost, Engine, create
from conformance.cases.case import Case, EngineSpec
from conformance.execution import user_converters
from conformance.judging.verdict import described, errored, judge
from conformance.judging.whole import judge_whole
from conformance.runs import environment
from conformance.runs.options import Target
from reports.errors import UsageError
from reports.results import Environment

MAX_LOG_BYTES = 8000
START_SECONDS = 600
WHOLE_MODEL_FACTOR = 20
"""Of --case-timeout. Finding where a model diverges takes about twenty builds."""
GRACE = 0.01
"""The share by which a deadline may be late. Setting one waits for a thread, which outlasts most cases."""
BUILDING, BUILT, RETIRED = b"building", b"built", b"retired"
"""The journal's lines, results aside. A worker retires when a case has left its process unfit."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Raised(Exception):
    """Stands for an exception of the worker's, which its parent may be unable to unpickle."""


@dataclass(frozen=True)
class Files:
    """What a task leaves on disk as it goes, so that its process's death loses nothing."""

    job: Path
    journal: Path
    log: Path
    stack: Path
    """Where the process was when it crashed or ran out of time."""

    @classmethod
    @contextlib.contextmanager
    def temporary(cls, folder: str | None = None) -> Iterator["Files"]:
        with tempfile.TemporaryDirectory(prefix="trtconform-", dir=folder, ignore_cleanup_errors=True) as own:
            paths = [Path(own, each.name) for each in fields(cls)]
            for path in paths:
                path.touch()
            yield cls(*paths)

    def log_tail(self) -> str:
        """A dump starts with its innermost frames."""
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - MAX_LOG_BYTES))
            return (log.read() + self.stack.read_bytes()[:MAX_LOG_BYTES]).decode(errors="replace")


def prepare(variables: dict[str, str]) -> None:
    os.environ |= variables
    os.setsid()  # So that what a converter starts can be ended with it. Ctrl-C is then for the parent alone.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Each build frees large blocks. Mapping them anew for the next one would take half of its time.
    for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
        ctypes.CDLL(None).mallopt(parameter, 1 << 29)
    os.environ.setdefault("CUDA_MODULE_LOADING", "LAZY")
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.killpg(0, signal.SIGKILL)


_stack = 0
"""The descriptor of the present job's `stack`."""


def perform(files: Files, users_files: Path | None) -> Any:
    """Do a job, with all that the process prints going to its log."""
    global _stack
    with files.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    with files.stack.open("ab") as stack:
        _stack = os.dup2(stack.fileno(), _stack) if _stack else os.dup(stack.fileno())
    faulthandler.enable(_stack)
    try:
        if users_files:  # The job may name what they define.
            with deadline(START_SECONDS):
                user_converters.load(users_files)
        function, args = pickle.loads(files.job.read_bytes())
        return function(*args)
    except UsageError:
        raise
    except BaseException as error:
        raise (no_room(error, files) or Raised(described(error))) from None


def no_room(error: BaseException, files: Files) -> UsageError | None:
    """A full disk is no fault of the case that met it."""
    if not (isinstance(error, OSError) and error.errno in _NO_ROOM):
        return None
    place = error.filename or files.log.parent
    return UsageError(f"cannot write to {place}: {error.strerror}. Make room or set TMPDIR, and add --resume")


@functools.cache
def _start(target: Target) -> Backend:
    with deadline(START_SECONDS):
        return create(target)


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[Callable[[], None]]:
    """faulthandler's watchdog needs no GIL, so it ends a hang in native code too, and says where it was.

    What it yields starts the time anew.
    """
    set_at = -math.inf

    def renew() -> None:
        nonlocal set_at
        if (now := time.monotonic()) - set_at > GRACE * seconds:
            set_at = now
            faulthandler.dump_traceback_later(seconds + GRACE * seconds, exit=True, file=_stack)

    renew()
    try:
        yield renew
    finally:
        faulthandler.cancel_dump_traceback_later()


def describe(target: Target) -> Environment:
    found, own = (
        environment.complete(_start(target).environment(), target),
        user_converters.load(target.converters),
    )
    found.references = {op: user_converters.source_of(each.function) for op, each in own.references.items()}
    found.replaced_references = sorted(own.replaced)
    return found


def call(target: Target, function: Callable[..., object], args: Sequence[object]) -> object:
    backend = _start(target)
    with deadline(target.case_seconds * (WHOLE_MODEL_FACTOR if target.whole else 1)):
        return function(backend, *args)


class _Build:
    """Builds an engine at the first call, and gives the same engine or exception at each later one."""

    def __init__(
        self, build: Callable[[EngineSpec], Engine], spec: EngineSpec, note: Callable[[bytes], None]
    ) -> None:
        self._build, self._spec, self._note = build, spec, note
        self._outcome: Engine | BaseException | None = None

    def __call__(self) -> Engine:
        if self._outcome is None:
            self._note(BUILDING)
            try:
                self._outcome = self._build(self._spec)
            except BaseException as error:
                self._outcome, self._traceback = error, error.__traceback__
            self._note(BUILT)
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
    seconds = target.case_seconds * (WHOLE_MODEL_FACTOR if cases[0].engine.steps else 1)
    with files.journal.open("ab") as journal, deadline(seconds) as renew_deadline:

        def note(line: bytes) -> None:
            journal.write(line + b"\n")
            journal.flush()

        engine = _Build(backend.build_to_time if timed else backend.build, cases[0].engine, note)
        is_poisoned = False
        for case in cases:
            renew_deadline()
            try:
                result = (judge_whole if case.engine.steps else judge)(case, backend, engine)
                if timed and result.status == "pass" and not engine.has_failed:  # A model may pass in parts.
                    result.latency = engine().measure(case.engine.moves_data)
            except BaseException as error:
                if no_room(error, files):
                    raise
                result = errored(case, error)
                is_poisoned |= isinstance(error, DeviceLost | MemoryError)
            if case is cases[-1] and not is_poisoned:
                engine.close()  # Before the result is written, so that a crash here has a case to blame.
            sys.stdout.flush()
            if result.status not in ("pass", "unsupported"):
                result.log = files.log_tail() + result.log
            note(msgspec.json.encode(result))
            # A build that poisons its process would do so again for each of the engine's cases.
            if is_poisoned and (case is cases[-1] or not engine.has_failed):
                note(RETIRED)
                os._exit(1)

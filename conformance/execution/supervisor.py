"""One worker process, which is replaced when it dies."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.context import SpawnContext
from pathlib import Path
from typing import Any, TypeVar, cast

from conformance.execution import worker
from reports.errors import UsageError
from reports.results import Status

T = TypeVar("T")
POLL_SECONDS = 0.1


class Died(Exception):
    def __init__(self, exit_code: int, stack: bytes) -> None:
        self.status: Status = "crash"
        if exit_code == 1 and stack.startswith(b"Timeout ("):
            self.status, reason = "timeout", "it ran past --case-timeout"
        elif exit_code >= 0:
            reason = f"the process exited with status {exit_code}"
        else:
            reason = f"the process died of signal {-exit_code} ({signal.strsignal(-exit_code)})"
            if exit_code == -signal.SIGKILL:
                reason += ", which is how the system ends one that is out of memory"
        super().__init__(reason)


class _Spawner(SpawnContext):
    """Keeps the process that an executor starts, for its exit code. A forked child could not use CUDA."""

    def Process(self, **details: Any) -> Any:  # type: ignore[override]
        self.process = multiprocessing.get_context("spawn").Process(**details)
        return self.process


class Supervisor:
    """A pool of one process, since a death breaks a whole pool, and there is then no doubt whose it was."""

    def __init__(self, users_files: Path | None, variables: dict[str, str] | None = None) -> None:
        self._users_files, self._variables, self._spawner = users_files, variables or {}, _Spawner()
        self._pool: ProcessPoolExecutor | None = None
        self._lock, self.is_stopped = threading.Lock(), False

    def call(
        self,
        files: worker.Files,
        function: Callable[..., T],
        *args: object,
        poll: Callable[[], None] = lambda: None,
    ) -> T:
        """`function(*args)` in the worker. `poll` is called here, now and then while it runs."""
        # By file, since before Python 3.12 a pool hangs if its process dies with much left in the pipe.
        files.job.write_bytes(pickle.dumps((function, args)))
        with self._lock:
            if self.is_stopped:
                raise RuntimeError("the run has been stopped")
            if self._pool and not self._spawner.process.is_alive():
                self._reap()
            self._pool = self._pool or ProcessPoolExecutor(
                1, self._spawner, worker.prepare, (self._variables,)
            )
            future = self._pool.submit(worker.perform, files, self._users_files)
        while not wait([future], POLL_SECONDS).done:
            poll()
            if not self._spawner.process.is_alive():  # A child of its own would hold the pool's pipes open.
                self._kill()
        try:
            returned: T = future.result()
        except BrokenProcessPool:
            with self._lock:
                self._reap()
            raise Died(self._spawner.process.exitcode or 0, files.stack.read_bytes()) from None
        return returned

    def _kill(self) -> None:
        # It has no group while it starts, or once all have ended.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(cast(int, self._spawner.process.pid), signal.SIGKILL)
        self._spawner.process.kill()

    def _reap(self) -> None:
        if self._pool:
            self._kill()
            self._pool.shutdown()
            self._pool = None

    def stop(self) -> None:
        with self._lock:
            self.is_stopped = True
            self._reap()


def once(users_files: Path | None, function: Callable[..., T], *args: object) -> T:
    """`function(*args)` in a process of its own, which has the user's ops."""
    supervisor = Supervisor(users_files)
    with worker.Files.temporary() as files:
        try:
            return supervisor.call(files, function, *args)
        except (Died, worker.Raised) as error:
            raise UsageError(f"{users_files}: {error}\n{files.log_tail()}".strip()) from error
        finally:
            supervisor.stop()

"""Calls that may abort their process, in a copy of the worker. A new worker would import Paddle again."""

import faulthandler
import gc
import multiprocessing
import os
import re
import resource
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, Any, TypeVar

T = TypeVar("T")
SPARE_MEMORY = 4 << 30
"""What the copy may allocate. An export can fold a range of 2^31 numbers, and so starve the whole machine."""


class Aborted(Exception):
    def __init__(self, how: str, printed: str) -> None:
        super().__init__(how)
        self.printed = printed


class Forked:
    """The copy serves until it dies. It must not use CUDA."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self._child: BaseProcess | None = None

    def call(self, function: Callable[..., T], *args: object) -> T:
        if not self._child:
            self._pipe, theirs = multiprocessing.Pipe()
            self._child = multiprocessing.get_context("fork").Process(
                target=_serve, args=(theirs, self._pipe, self._log), daemon=True
            )
            self._child.start()
            theirs.close()
        self._log.seek(0)
        self._log.truncate()
        self._pipe.send((function, args))
        try:
            returned: list[T] = self._pipe.recv()
        except EOFError:
            self._child.join()
            code, self._child = self._child.exitcode or 0, None
            how = f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        else:
            if returned:
                return returned[0]
            how = "raised"
        self._log.seek(0)
        raise Aborted(how, self._log.read())


def _limit_memory() -> None:
    """Only Linux says what is in use, and enforces this limit."""
    status = Path("/proc/self/status")
    if used := status.exists() and re.search(r"VmData:\s*(\d+) kB", status.read_text()):
        present, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if present == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, ((int(used[1]) << 10) + SPARE_MEMORY, hard))


def _serve(pipe: Connection, parents_end: Connection, log: IO[Any]) -> None:
    parents_end.close()
    faulthandler.disable()
    _limit_memory()
    gc.freeze()  # The worker's garbage may hold CUDA objects, which only it can free.
    for stream in (1, 2):
        os.dup2(log.fileno(), stream)
    while True:
        function, args = pipe.recv()
        returned = []
        try:
            returned.append(function(*args))
        except (Exception, SystemExit) as error:
            print(*traceback.format_exception_only(error))
        sys.stdout.flush()
        pipe.send(returned)

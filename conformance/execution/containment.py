"""Keeps what a user's code does to its process from the references and from later cases."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np


@contextlib.contextmanager
def contained() -> Iterator[None]:
    """Puts back the output streams, the working folder, the recursion limit and what counts as an error."""
    with contextlib.ExitStack() as undo:
        undo.enter_context(_stream_kept("stdout", 1))
        undo.enter_context(_stream_kept("stderr", 2))
        undo.callback(os.chdir, Path.cwd())
        undo.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        undo.enter_context(np.errstate(**np.geterr()))
        undo.enter_context(warnings.catch_warnings())
        yield


@contextlib.contextmanager
def _stream_kept(name: str, descriptor: int) -> Iterator[None]:
    stream, saved = getattr(sys, name), os.dup(descriptor)
    try:
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
        try:
            stream.flush()
        except ValueError:  # It is closed or detached.
            stream = os.fdopen(descriptor, "w", errors="backslashreplace", closefd=False)
        setattr(sys, name, stream)

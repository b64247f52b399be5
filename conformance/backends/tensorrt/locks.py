"""Locks for the work that goes twice as slowly when all of a GPU's processes do it at once."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.002
_READY_MADE = {"CONCATENATION", "CONSTANT", "POOLING", "REDUCE", "SCALE", "SHAPE", "SHUFFLE", "SLICE"}
"""Layers whose kernels ship with TensorRT 8, except for bool."""


def compiles_nothing(network: Any) -> bool:
    """Such a build only times kernels. Compiling needs no GPU, and is better done side by side."""
    layers = map(network.get_layer, range(network.num_layers))
    return all(
        layer.type.name in _READY_MADE and layer.get_output(0).dtype.name != "BOOL"
        for layer in layers
        if layer.num_outputs and layer.get_output(0).is_execution_tensor
    )


@contextlib.contextmanager
def lock(path: Path, patience_seconds: float) -> Iterator[None]:
    """The lock only saves time, so a process goes on if the holder hangs or the file cannot be locked."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + patience_seconds
            while not _locked(descriptor) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
        yield


def _locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

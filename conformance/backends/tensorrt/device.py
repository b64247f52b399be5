"""The GPU: its context, its stream, and buffers with guards."""

import atexit
import contextlib
import importlib.metadata
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from conformance.backends.base import DeviceLost, OutOfBounds
from reference.dtypes import Array

POISON = 0xA5
GUARD_BYTES = 4096


class Device:
    def __init__(self) -> None:
        import pycuda.driver
        import pycuda.tools

        self.cuda = pycuda.driver
        self.cuda.init()
        gpu = self.cuda.Device(0)
        self._context = gpu.retain_primary_context()  # The one that TensorRT uses.
        self._context.push()
        atexit.register(self._context.pop)
        self.name: str = gpu.name()
        self.bus_id: str = gpu.pci_bus_id()
        self.versions = {"pycuda": pycuda.VERSION_TEXT}
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):  # Only timing needs it.
            self.versions["cuda-bindings"] = importlib.metadata.version("cuda-bindings")
        self.stream = self.cuda.Stream()
        self.pool = pycuda.tools.DeviceMemoryPool()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """A CUDA fault sticks to its process, so it outranks whatever else was raised."""
        try:
            yield
        except Exception as error:
            try:
                self._context.synchronize()
            except self.cuda.Error as fault:
                raise DeviceLost(f"CUDA fault: {fault}") from error
            if isinstance(error, self.cuda.MemoryError):
                raise DeviceLost(f"the GPU is out of memory: {error}") from error
            raise


class Buffer:
    """A tensor's memory between two guards. An output starts as poison, so that what is not written shows."""

    def __init__(
        self, device: Device, name: str, size: int, on_host: bool, content: Array | None = None
    ) -> None:
        self._device, self._name, self.size, self._is_input = device, name, size, content is not None
        self._written = np.full(size + 2 * GUARD_BYTES, POISON, np.uint8)
        if content is not None:
            self._written[GUARD_BYTES:-GUARD_BYTES] = np.ravel(content).view(np.uint8)
        self._host = self._written.copy()
        self._memory = None if on_host else device.pool.allocate(self._written.size)
        if self._memory is not None:
            device.cuda.memcpy_htod_async(self._memory, self._written, device.stream)
        self.address: int = (
            self._host.ctypes.data if self._memory is None else int(self._memory)
        ) + GUARD_BYTES

    def verify(self) -> None:
        """Fetch the memory, and check that only an output's own bytes have changed."""
        if self._memory is not None:
            self._device.cuda.memcpy_dtoh(self._host, self._memory)
        changed = self._host != self._written
        changed[GUARD_BYTES:-GUARD_BYTES] &= self._is_input
        if changed.any():
            offset = int(changed.argmax()) - GUARD_BYTES
            where = "into the input" if 0 <= offset < self.size else "out of bounds of"
            raise OutOfBounds(f"the engine wrote {where} {self._name}, at byte {offset} of {self.size}")

    def array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        return self._host[GUARD_BYTES:][: math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)

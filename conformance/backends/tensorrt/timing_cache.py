"""TensorRT's timing cache, which also holds compiled kernels, shared between workers and runs."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from conformance.execution.store import Store

EXCHANGE_SECONDS = 3.0
EXCHANGE_SHARE = 0.03
"""The cache grows to many megabytes, so exchanges are spaced to take at most this share of the time."""


class TimingCache:
    """Workers merge what they find on disk into their own. One that loses a race adds its part next time."""

    def __init__(self, config: Any, logger: Any, store: Store, key: str) -> None:
        self._config, self._logger, self._store, self._key = config, logger, store, key
        self._cache = config.create_timing_cache(b"")
        self._on_disk = b""
        self._due = 0.0

    @contextlib.contextmanager
    def shared(self) -> Iterator[Any]:
        self._exchange()
        yield self._cache
        self._exchange()

    def _exchange(self) -> None:
        if (began := time.monotonic()) < self._due:
            return
        self._merge()
        serialized = bytes(self._cache.serialize())
        if len(serialized) > len(self._on_disk):
            self._store.put(self._key, serialized)
            self._on_disk = serialized
        self._due = began + max(EXCHANGE_SECONDS, (time.monotonic() - began) / EXCHANGE_SHARE)

    def _merge(self) -> None:
        stored = self._store.get(self._key)
        if stored and stored != self._on_disk:
            # TensorRT 8 logs that it cannot read the Myelin part of its own cache, and merges the rest.
            self._logger.is_muted = True
            try:
                if other := self._config.create_timing_cache(stored):
                    self._cache.combine(other, ignore_mismatch=False)
            finally:
                self._logger.is_muted = False
            self._on_disk = stored

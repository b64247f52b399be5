"""TensorRT's timing cache, which also holds compiled kernels, shared between workers and runs."""

import contextlib
from collections.abc import Iterator
from typing import Any

from conformance.store import Store


class TimingCache:
    """Workers merge what they find on disk into their own. One that loses a race adds its part next time."""

    def __init__(self, config: Any, store: Store | None, key: str) -> None:
        self._config, self._store, self._key = config, store, key
        self._cache = config.create_timing_cache(b"")
        self._on_disk = b""

    @contextlib.contextmanager
    def used_by(self, config: Any) -> Iterator[None]:
        self._merge()
        config.set_timing_cache(self._cache, ignore_mismatch=False)
        yield
        if self._store:
            self._merge()
            serialized = bytes(self._cache.serialize())
            if len(serialized) > len(self._on_disk):
                self._store.put(self._key, serialized)
                self._on_disk = serialized

    def _merge(self) -> None:
        stored = self._store and self._store.get(self._key)
        if stored and stored != self._on_disk:
            self._cache.combine(self._config.create_timing_cache(stored), ignore_mismatch=False)
            self._on_disk = stored

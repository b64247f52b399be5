"""A bounded cache on disk, which concurrent runs may share."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

FOLDER_VARIABLE = "TRTCONFORM_CACHE_DIR"
MAX_BYTES = 2 << 30
_SUFFIX = ".entry"
_CHECKSUM_BYTES = 32


def default_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("trtconform"))


class Store:
    """An entry that is damaged, or cannot be read or written, is only a miss."""

    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._unchecked_bytes = max_bytes

    def _path(self, key: str) -> Path:
        return self._folder / (hashlib.sha256(key.encode()).hexdigest() + _SUFFIX)

    def get(self, key: str) -> bytes | None:
        try:
            stored = self._path(key).read_bytes()
            os.utime(self._path(key))
        except OSError:
            return None
        checksum, value = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return value if checksum == _checksum(key, value) else None

    def put(self, key: str, value: bytes) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=_SUFFIX, delete=False) as draft:
                draft.write(_checksum(key, value) + value)
            Path(draft.name).replace(self._path(key))
            self._unchecked_bytes += len(value)
            if self._unchecked_bytes > self._max_bytes // 20:
                self._unchecked_bytes = 0
                self._drop_least_recent()

    def _drop_least_recent(self) -> None:
        entries = []
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with contextlib.suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        total = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            total += stat.st_size
            if total > self._max_bytes:
                path.unlink(missing_ok=True)


def _checksum(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).digest()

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
_BLOCK_BYTES = 4096
"""The least room that a file takes."""


def default_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("trtconform"))


class Store:
    """An entry that is damaged, or cannot be read or written, is only a miss."""

    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._max_bytes = folder, max_bytes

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
        checksum = _checksum(key, value)
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=_SUFFIX, delete=False) as draft:
                draft.write(checksum + value)
            Path(draft.name).replace(self._path(key))
            # A sweep reads the whole folder. By lot, there is one for each twentieth of the room that is
            # written, however many processes write it.
            if int.from_bytes(checksum, "big") % (self._max_bytes // 20) < max(len(value), _BLOCK_BYTES):
                self._drop_least_recent()

    def _drop_least_recent(self) -> None:
        entries = []
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with contextlib.suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        total = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            total += max(stat.st_size, _BLOCK_BYTES)
            if total > self._max_bytes:
                path.unlink(missing_ok=True)


def _checksum(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).digest()

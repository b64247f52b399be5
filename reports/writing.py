"""Writes results.json as a run goes, so that it is whole JSON whenever the run is stopped."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from reports.errors import UsageError
from reports.merging import Merged
from reports.results import Result, Run

_CLOSING = b"]}\n"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place once it is whole."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_run(run: Run | Merged, path: Path) -> None:
    """The results are the last field. They are written one at a time, so their text is never held whole."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(msgspec.json.encode(msgspec.structs.replace(run, results=[])).removesuffix(b"]}"))
        for number, result in enumerate(run.results):
            file.write((b"," if number else b"") + msgspec.json.encode(result))
        file.write(_CLOSING)


class Appender:
    """Adds results to the file of an incomplete run. They are its last field."""

    def __init__(self, run: Run, path: Path) -> None:
        write_run(run, path)
        self._path, self._file = path, os.open(path, os.O_WRONLY)
        self._end = path.stat().st_size - len(_CLOSING)
        self._separator = b"," if run.results else b""

    def add(self, result: Result) -> None:
        entry = self._separator + b"\n" + msgspec.json.encode(result)
        text, written = entry + _CLOSING, 0
        try:
            while written < len(text):
                written += os.pwrite(self._file, text[written:], self._end + written)
        except OSError as error:
            os.ftruncate(self._file, self._end + len(_CLOSING))
            os.pwrite(self._file, _CLOSING, self._end)
            raise UsageError(
                f"cannot write {self._path}: {error.strerror}. Make room, and add --resume"
            ) from error
        self._end += len(entry)
        self._separator = b","

    def close(self) -> None:
        os.close(self._file)

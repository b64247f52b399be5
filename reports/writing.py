"""Writes results.json as a run goes, so that it is whole JSON whenever the run is stopped."""

import os
from pathlib import Path

import msgspec

from reports.merging import Merged
from reports.results import Result, Run

_CLOSING = b"]}\n"


def write_run(run: Run | Merged, path: Path) -> None:
    """The results are the last field. They are written one at a time, so their text is never held whole."""
    draft = path.with_name(f".{path.name}.partial")
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(msgspec.structs.replace(run, results=[])).removesuffix(b"]}"))
        for number, result in enumerate(run.results):
            file.write((b"," if number else b"") + msgspec.json.encode(result))
        file.write(_CLOSING)
    draft.replace(path)


class Appender:
    """Adds results to the file of an incomplete run. They are its last field."""

    def __init__(self, run: Run, path: Path) -> None:
        write_run(run, path)
        self._file = os.open(path, os.O_WRONLY)
        self._end = path.stat().st_size - len(_CLOSING)
        self._separator = b"," if run.results else b""

    def add(self, result: Result) -> None:
        entry = self._separator + b"\n" + msgspec.json.encode(result)
        os.pwrite(self._file, entry + _CLOSING, self._end)
        self._end += len(entry)
        self._separator = b","

    def close(self) -> None:
        os.close(self._file)

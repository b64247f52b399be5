"""Read a results.json, or say why it cannot be read."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from reports.bounded import read_bounded
from reports.errors import UsageError
from reports.merging import Merged, split
from reports.results import SCHEMA, Mismatch, Result, Run

MAX_BYTES = 2 * 2**30
"""About three million results."""

_REPEATED_TEXT = ("op", "expectation", "mode", "dtype", "shape_mode", "shape", "data")
_REPEATED_CONTAINERS = ("attrs", "input_shapes", "not_judged")


def results_file(path: Path) -> Path:
    return path / "results.json" if path.is_dir() else path


def read_runs(path: Path) -> list[Run]:
    """The runs in a results.json, single or merged, or in the folder that holds it."""
    file = results_file(path)
    try:
        runs = _decode(read_bounded(file, "a results file", MAX_BYTES), file)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from error
    except msgspec.ValidationError as error:
        raise UsageError(f"{file} is not a trtconform results file: {error}") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{file} is truncated, or is not JSON in UTF-8: {error}") from error
    except ValueError as error:
        raise UsageError(f"{file} is a damaged merged file: {error}") from error
    for run in runs:
        _flag_unexplained(run)
    return runs


def read_all(paths: Iterable[Path]) -> list[Run]:
    """The runs of each file, once, however many of the paths lead to it."""
    files = {results_file(path).resolve(): path for path in paths}
    return [run for path in files.values() for run in read_runs(path)]


def _decode(content: bytes, file: Path) -> list[Run]:
    members = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    schema = msgspec.json.decode(members.get("schema", b"null"))
    if type(schema) is not int or schema < 1:
        raise msgspec.ValidationError("it has no `schema` number")
    if schema > SCHEMA:
        raise UsageError(
            f"{file} has schema {schema}, newer than this release's {SCHEMA}: upgrade paddle-trt-conformance"
        )
    if "results" not in members:
        raise msgspec.ValidationError("it has no `results`")
    header = msgspec.json.encode({**members, "results": []})
    if "runs" not in members:
        run = msgspec.json.decode(header, type=Run)
        run.results = list(_results(members["results"]))
        return [run]
    merged = msgspec.json.decode(header, type=Merged)
    merged.results = list(_results(members["results"]))
    return split(merged)


def _results(array: msgspec.Raw) -> Iterator[Result]:
    """Decode one at a time, and share the values that repeat: they are most of a large run's memory."""
    decoder = msgspec.json.Decoder(Result)
    containers: dict[bytes, object] = {}
    shared_index: Callable[[tuple[int, ...]], list[int]] = functools.lru_cache(4096)(list)
    no_mismatches: list[Mismatch] = []
    for number, encoded in enumerate(msgspec.json.decode(array, type=list[msgspec.Raw])):
        try:
            result = decoder.decode(encoded)
        except msgspec.ValidationError as error:
            raise msgspec.ValidationError(f"results[{number}]: {error}") from error
        for name in _REPEATED_TEXT:
            setattr(result, name, sys.intern(getattr(result, name)))
        for name in _REPEATED_CONTAINERS:
            value = getattr(result, name)
            setattr(result, name, containers.setdefault(msgspec.json.encode(value), value))
        for mismatch in result.mismatches:
            mismatch.output = sys.intern(mismatch.output)
            mismatch.index = shared_index(tuple(mismatch.index))
        result.mismatches = result.mismatches or no_mismatches
        yield result


def _flag_unexplained(run: Run) -> None:
    """`unexpected` is false when absent, so a file that lost the flag would otherwise read as green.

    Only a user's own cases may be `unsupported` with no expectation.
    """
    own_cases = any(option.startswith("--cases") for option in run.selection.filters)
    harmless = ("pass", "unsupported") if own_cases else ("pass",)
    for result in run.results:
        if result.status not in harmless and not result.expectation.strip():
            result.unexpected = True

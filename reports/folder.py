"""The folder of --out: one writer at a time, who replaces only the harness's own files."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from reports.errors import UsageError
from reports.reading import results_file

OUTDATED = "outdated.txt"
_OUTDATED_TEXT = "A later command was to replace the results in this folder, and did not.\n"
_OWN_STARTS = {
    "results.json": r'\W*schema":\s*\d+,\s*"environment":\s*\{\s*"backend"',
    "junit.xml": r'<\?xml[^>]*>\s*<testsuites name="trtconform"',
    "summary.md": r"# (As expected|Failed): [\d,]+ result",
    "report.html": r"<!doctype html>.* · trtconform</title>",
    OUTDATED: re.escape(_OUTDATED_TEXT.strip()),
}
"""How each file has started in every release."""


@contextlib.contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Raises UsageError before anything there is touched."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(out / ".trtconform.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise UsageError(
            f"another command is writing to {out}: wait for it, or choose another --out"
        ) from None
    except OSError as error:
        raise UsageError(f"cannot write to {out}: {error.strerror}") from error
    with lock:
        for name, start in _OWN_STARTS.items():
            if (out / name).exists() and not _starts_so(out / name, start):
                raise UsageError(
                    f"trtconform did not write {out / name}, and would replace it: "
                    "move it, or choose another --out"
                )
        yield


def _starts_so(path: Path, pattern: str) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096)
    return not start or bool(re.match(pattern, start, re.DOTALL))


def mark_outdated(out: Path) -> None:
    """A command that stops on bad input keeps the results in its --out. They must not pass for its own."""
    if (out / "results.json").exists():
        (out / OUTDATED).touch()  # Even a full disk has room for that.
        with contextlib.suppress(OSError):
            (out / OUTDATED).write_text(_OUTDATED_TEXT)


def unmark_outdated(out: Path) -> None:
    (out / OUTDATED).unlink(missing_ok=True)


def refuse_outdated(paths: Iterable[Path]) -> None:
    for file in map(results_file, paths):
        if file.name == "results.json" and (found := file.with_name(OUTDATED)).exists():
            raise UsageError(
                f"{file} is outdated: a later command was to replace it, and did not. "
                f"Run that again, or delete {found} to use these results"
            )

"""A command that stops on bad input keeps the results in its --out. They must not pass for its own."""

from collections.abc import Iterable
from pathlib import Path

from reports.errors import UsageError
from reports.reading import results_file

MARK = "outdated.txt"


def mark(out: Path) -> None:
    if (out / "results.json").exists():
        (out / MARK).write_text("A later command was to replace the results in this folder, and did not.\n")


def unmark(out: Path) -> None:
    (out / MARK).unlink(missing_ok=True)


def refuse_marked(paths: Iterable[Path]) -> None:
    for file in map(results_file, paths):
        if file.name == "results.json" and (found := file.with_name(MARK)).exists():
            raise UsageError(
                f"{file} is outdated: a later command was to replace it, and did not. "
                f"Run that again, or delete {found} to use these results"
            )

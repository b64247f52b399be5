"""The case file that failures are added to."""

from pathlib import Path

from conformance.cases import casefile
from conformance.cases.case import Case


class Findings:
    """It only ever appends, and at once, so that neither an earlier run's cases nor this one's get lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = ""
        if path.exists() and (text := path.read_text("utf-8-sig", errors="replace")).strip():
            casefile.read(path)  # Refuses a file that holds something else.
        self._lines = set(text.splitlines())
        self._separator = "\n" if text and not text.endswith("\n") else ""
        path.parent.mkdir(parents=True, exist_ok=True)

    def add(self, case: Case) -> str:
        """Returns the id that the case has in the file."""
        line = casefile.line_of(case, seed=0)
        if line not in self._lines:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"{self._separator}{line}\n")
            self._lines.add(line)
            self._separator = ""
        return casefile.parse(line).id

"""Write the report files that go beside a results.json."""

from collections.abc import Sequence
from pathlib import Path

from reports.diff import SLOWER_PERCENT, compare
from reports.junit import write_junit
from reports.markdown import render_markdown
from reports.page import write_page
from reports.results import Run
from reports.targets import targets_of
from reports.verdict import verdict_on
from reports.writing import replacing

FILES = ("junit.xml", "summary.md", "report.html")


def write_reports(
    runs: Sequence[Run], out: Path, baseline: Sequence[Run] = (), slower_percent: float = SLOWER_PERCENT
) -> None:
    targets = targets_of(runs)
    verdict = verdict_on(targets)
    diffs = compare(targets, targets_of(baseline), slower_percent)
    junit, summary, page = (out / name for name in FILES)
    with replacing(junit) as draft:
        write_junit(targets, verdict, draft)
    with replacing(summary) as draft:
        draft.write_text(render_markdown(targets, verdict, diffs), encoding="utf-8")
    with replacing(page) as draft:
        write_page(targets, verdict, diffs, draft)

"""Write the report files that go beside a results.json."""

from collections.abc import Sequence
from pathlib import Path

from reports.gate import Decision, judge
from reports.junit import write_junit
from reports.markdown import render_markdown
from reports.page import write_page
from reports.policy import Policy
from reports.results import Run
from reports.verdict import verdict_on
from reports.writing import replacing

FILES = ("junit.xml", "summary.md", "report.html")


def write_reports(
    runs: Sequence[Run], out: Path, baseline: Sequence[Run] = (), policy: Policy | None = None
) -> Decision:
    decision = judge(runs, baseline, policy or Policy())
    verdict = verdict_on(decision.targets)
    junit, summary, page = (out / name for name in FILES)
    with replacing(junit) as draft:
        write_junit(decision.targets, verdict, draft)
    with replacing(summary) as draft:
        draft.write_text(render_markdown(decision, verdict), encoding="utf-8")
    with replacing(page) as draft:
        write_page(decision, verdict, draft)
    return decision

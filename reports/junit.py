"""junit.xml: red exactly where the verdict is. Known failures and partly judged cases are skipped tests.

It is written as text, a case at a time, since a tree of a large run's failures takes hundreds of MiB.
"""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from reports.results import Result
from reports.tally import outcome
from reports.targets import Target
from reports.verdict import Verdict
from reports.wording import explanation, one_line, printable


def write_junit(targets: Sequence[Target], verdict: Verdict, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(_document(targets, verdict))


def _document(targets: Sequence[Target], verdict: Verdict) -> Iterator[str]:
    tags = [Counter(map(_tag, target.results)) for target in targets]
    problems = Counter(error=len(verdict.problems))
    yield "<?xml version='1.0' encoding='utf-8'?>\n"
    yield _start("testsuites", name="trtconform", **_counts(sum(tags, problems)))
    for target, own_tags in zip(targets, tags, strict=True):
        label = one_line(target.label)
        seconds = sum(run.seconds for run in target.runs)
        yield _start(
            "testsuite", name=label, time=f"{seconds:.3f}", **_counts(own_tags), skipped=own_tags["skipped"]
        )
        for result in target.results:
            yield _start("testcase", name=result.id, classname=f"{label}.{result.op}")
            yield from _description(result)
            yield "</testcase>"
        yield "</testsuite>"
    if verdict.problems:
        yield _start("testsuite", name="trtconform", **_counts(problems))
        for problem in map(one_line, verdict.problems):
            yield _start("testcase", name=problem, classname="trtconform")
            yield _element("error", message=problem) + "</testcase>"
        yield "</testsuite>"
    yield "</testsuites>"


def _tag(result: Result) -> str:
    if result.unexpected:
        return "error" if result.status in ("error", "crash", "timeout") else "failure"
    return "" if outcome(result) == "pass" else "skipped"


def _counts(tags: Counter[str]) -> dict[str, int]:
    """Those that every level may have. Jenkins's xUnit schema forbids `skipped` on the root."""
    return {"tests": tags.total(), "failures": tags["failure"], "errors": tags["error"]}


def _description(result: Result) -> Iterator[str]:
    tag = _tag(result)
    if tag == "skipped":
        yield _element(tag, message=one_line("; ".join([outcome(result), *explanation(result)])))
    elif tag:
        summary = "passed against its expectation" if result.status == "pass" else result.reason
        text = "\n".join([*explanation(result, len(result.mismatches)), result.rerun])
        yield _element(tag, text, type=result.status, message=one_line(summary or result.status))
        if result.log:
            yield _element("system-out", result.log)


def _element(tag: str, text: str = "", **attributes: str) -> str:
    return f"{_start(tag, **attributes)}{_escaped(text)}</{tag}>"


def _start(tag: str, **attributes: object) -> str:
    pairs = "".join(f' {name}="{_escaped(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>"


def _escaped(text: str) -> str:
    return html.escape(printable(text))

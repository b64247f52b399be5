"""junit.xml: red exactly where the verdict is. Known failures and partly judged cases are skipped tests."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from reports.results import Result
from reports.tally import outcome
from reports.targets import Target
from reports.verdict import Verdict
from reports.wording import explanation, one_line, printable

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(targets: Sequence[Target], verdict: Verdict, path: Path) -> None:
    root = Element("testsuites", name="trtconform")
    for target in targets:
        label = one_line(target.label)
        seconds = sum(run.seconds for run in target.runs)
        suite = SubElement(root, "testsuite", name=label, time=f"{seconds:.3f}")
        for result in target.results:
            name, classname = printable(result.id), f"{label}.{printable(result.op)}"
            _describe(result, SubElement(suite, "testcase", name=name, classname=classname))
    if verdict.problems:
        suite = SubElement(root, "testsuite", name="trtconform")
        for problem in map(one_line, verdict.problems):
            case = SubElement(suite, "testcase", name=problem, classname="trtconform")
            SubElement(case, "error", message=problem)
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _describe(result: Result, case: Element) -> None:
    if result.unexpected:
        tag = "error" if result.status in ("error", "crash", "timeout") else "failure"
        summary = "passed against its expectation" if result.status == "pass" else result.reason
        problem = SubElement(case, tag, type=result.status, message=one_line(summary or result.status))
        problem.text = printable("\n".join([*explanation(result, len(result.mismatches)), result.rerun]))
        if result.log:
            SubElement(case, "system-out").text = printable(result.log)
    elif outcome(result) != "pass":
        SubElement(case, "skipped", message=one_line("; ".join([outcome(result), *explanation(result)])))

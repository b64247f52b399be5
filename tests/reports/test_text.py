"""The terminal summary, junit.xml and summary.md."""

import html
import re
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reports.results import Accuracy
from reports.wording import one_line
from tests.reports.made_up_runs import pad3d_matrix, result, run, timing
from tests.reports.report_commands import Commands

MIXED = [
    *pad3d_matrix(lambda case: case.data == "nan", shapes=1),
    result("dropout-loose", accuracy=Accuracy(0.1, 0.1, 3, 8, "float16")),
    result("dropout-tight", accuracy=Accuracy(0.1, 0.1, 1.5, 2, "float16")),
    result("dropout-partly", not_judged=["Mask"]),
    result("top_k-nan", "fail", expectation="TopK drops NaN", accuracy=Accuracy(None, None, None, 0, "x")),
    result("squeeze2-all", "crash", reason="SIGSEGV", log="the last words"),
]


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


def rendered(commands):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(commands.read("summary.md"))


def test_the_terminal_and_the_summary_explain_a_run(commands):
    printed = commands.report(
        run(MIXED, backend="sim", evidence="simulated", version="1.7", gpu=None), verbose=True
    )
    for text in (printed, html.unescape(rendered(commands))):
        for phrase in (
            "sim 1.7 (simulated)",
            "Failed: 101 results, 33 unexpected",
            "every pad3d with data=nan: 32 fail",
            "Out[0, 1, 2, 0, 0]: got 0.5, expected 1.25",
            "trtconform run --backend tensorrt -k pad3d-constant_ncdhw-fp32-static-2x3x4x5x1-nan",
            "built by TensorRT-RTX 1.7",
            "1 of top_k: TopK drops NaN",
            "75%",
            "unbounded",
            "1 case passed with outputs that were not judged",
        ):
            assert phrase in text
    assert "| dropout | 2 | 1 | 0 | 0 | 0 | 75% |" in commands.read("summary.md")


def test_junit_tells_failures_errors_and_known_failures_apart(commands):
    commands.report(run(MIXED))
    root = ElementTree.parse(commands.out / "junit.xml").getroot()
    assert root.attrib == {"name": "trtconform", "tests": "101", "failures": "32", "errors": "1"}
    assert root.find("testsuite").get("skipped") == "2"
    assert "got 0.5, expected 1.25" in root.findtext(".//failure")
    assert root.findtext(".//testcase[@name='squeeze2-all']/system-out") == "the last words"
    assert "TopK drops NaN" in root.find(".//testcase[@name='top_k-nan']/skipped").get("message")


@pytest.mark.parametrize(
    ("runs", "problem"),
    [
        ([run(complete=False)], "incomplete"),
        ([run([])], "empty"),
        ([run(stale=["gone"])], "stale expectation: gone"),
        ([run([result("a-1")], shard=(1, 3)), run([result("a-2")], shard=(3, 3))], "seed: 2/3"),
    ],
)
def test_a_run_with_no_failing_case_can_still_be_red_everywhere(commands, runs, problem):
    printed = commands.report(*runs)
    for text in (printed, commands.read("summary.md"), commands.read("report.html")):
        assert "Failed: " in text
        assert problem in text
    assert problem in ElementTree.parse(commands.out / "junit.xml").find(".//error").get("message")


def test_one_shards_own_report_is_green_and_says_what_it_is(commands):
    printed = commands.report(run(shard=(1, 2)))
    assert "As expected: 2 results" in printed
    assert "only shard 1/2" in printed


def test_the_summary_lists_each_kind_of_change(commands):
    before = [result("a-broke"), result("a-declined"), result("a-gone"), result("a-fixed", "fail")]
    after = [result("a-broke", "crash"), result("a-declined", "unsupported"), result("a-fixed")]
    before += [result("a-worse", "fail"), result("a-excused", "fail"), result("a-same", "fail")]
    after += [
        result("a-worse", "crash"),
        result("a-same", "fail"),
        result("a-new"),
        result("a-new_bad", "fail"),
    ]
    after += [result("a-excused", "fail", expectation="known")]
    runs = run([*after, result("a-slow", latency=timing(3))])
    baseline = [run([*before, result("a-slow", latency=timing(2))])]
    commands.report(runs, baseline=baseline)
    assert re.findall(r"### \d (.*)\n\n- (.*)", commands.read("summary.md")) == [
        ("newly failing", "a-broke: pass to crash"),
        ("new and failing", "a-new_bad: absent to fail"),
        ("newly unsupported", "a-declined: pass to unsupported"),
        ("missing", "a-gone: pass to absent"),
        ("slower", "a-slow: 2.00 to 3.00 us, +50%"),
        ("otherwise changed", "a-worse: fail to crash"),
        ("fixed", "a-fixed: fail to pass"),
        ("new", "a-new: absent to pass"),
    ]
    assert "a-excused: fail, no longer unexpected" in commands.read("summary.md")
    assert "a-same: " not in commands.read("summary.md")
    commands.report(runs, baseline=baseline, policy="latency.threshold_percent = 60")
    assert "slower" not in commands.read("summary.md")


def test_the_summary_stays_under_githubs_limit(commands):
    commands.report(run([result(f"op{n}-a", "error", reason="x" * 2000) for n in range(1000)]))
    assert len(commands.read("summary.md").encode()) < 2**20
    assert "and 980 more" in commands.read("summary.md")


PIECES = [*"*_`|[]()<>&#~\\!-+=\"' \n\r\t\0\x1b\ufffe", "a", "1.", "é", "<b>", "&lt;", "[/red]", "]]>"]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.split))
@example("![a](b) <img src=x> **a** `a` | [bold]a[/bold] \x1b[2J")
@example("1. a")
@example("1.")
@example("---")
def test_users_text_stays_text(tmp_path_factory, text):
    commands = Commands(tmp_path_factory.mktemp("text"))
    case = result("dropout-a", "fail", op=text, name=text, reason=text, log=text, rerun=text)
    printed = commands.report(run([case], stale=[text], gpu=text))
    shown = one_line(text)

    assert f"name: {shown}\n" in printed
    assert "\x1b" not in printed
    assert ElementTree.parse(commands.out / "junit.xml").find(".//failure").get("message") == shown
    page = rendered(commands)
    assert shown in map(html.unescape, re.findall("<li>([^<]*)</li>", page))
    assert shown in map(html.unescape, re.findall("<td>([^<]*)</td>", page))
    assert [html.unescape(code).strip() for code in re.findall("<code>([^<]*)</code>", page)] == [shown]
    assert not re.search("<(img|a|b|em|s|hr|ol)[ >]", page)

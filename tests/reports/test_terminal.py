"""The summary that ends a run: short where nothing is unexpected, and whole with --verbose."""

import re

import pytest

from reports.results import Accuracy
from tests.conftest import EntryPoint
from tests.reports.made_up_runs import model_run, result, run
from tests.reports.report_commands import Commands, trtconform

OPS = [f"an_op_with_a_name_that_is_quite_long_{number}" for number in range(165)]


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


@pytest.fixture(params=["pipe", "terminal"])
def rows(request, monkeypatch):
    """Counts the rows that an output takes: its lines in a pipe, or at 80 columns on a terminal."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("TTY_COMPATIBLE", raising=False)
    if request.param == "pipe":
        return lambda printed: len(printed.splitlines())
    monkeypatch.setenv("FORCE_COLOR", "1")
    return lambda printed: sum(-(-len(line) // 80) for line in re.sub(r"\x1b.*?m", "", printed).splitlines())


def large_run():
    results = [
        each
        for op in OPS
        for each in (
            result(f"{op}-a", accuracy=Accuracy(1e-3, 1e-3, 1e7, 2.99e8, "float32")),
            result(f"{op}-b", "unsupported", expectation="no bfloat16 here", lacking=True),
            result(f"{op}-c", "unsupported", expectation=f"{op} declines"),
            result(f"{op}-d", "fail", expectation=f"{op} is wrong"),
        )
    ]
    own = {"converters": dict.fromkeys(OPS, "mine.py"), "references": dict.fromkeys(OPS, "mine.py")}
    return run(results, filters=[f"--op op{n}" for n in range(165)], replaced_references=OPS, **own)


def test_a_good_run_fits_a_screen_with_a_line_of_every_kind(commands, rows):
    printed = commands.report(large_run(), policy="allow_filtered = true")
    assert rows(printed) <= 24, printed
    assert printed.count("no bfloat16 here") == 1
    for phrase in (
        "165 ops: 165 pass, 165 known wrong, 165 declined, 165 unavailable",
        "3.3% of its bound",
        f"{OPS[0]} is wrong",
        f"{OPS[0]} declines",
        f"the converter for {OPS[0]} is from mine.py",
        "in place of the catalogue's",
        "more lines with --verbose",
    ):
        assert phrase in printed


def test_verbose_leaves_out_nothing_and_wraps_no_name(commands, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    printed = commands.report(large_run(), verbose=True)
    assert "more lines" not in printed
    for op in OPS:
        assert re.search(rf"^  {op} +1 +1 +2 +0 +3.3%$", printed, re.MULTILINE)
        assert f"{op} is wrong" in printed
        assert f"the converter for {op} is" in printed


def test_a_good_model_run_keeps_its_notes(commands, rows):
    made_up = model_run("model.json", OPS, backend="sim", evidence="simulated", gpu=None)
    for number, each in enumerate(made_up.results):
        each.notes = ["the weights are drawn", "the profile is x=1x3:2x3:4x3"]
        each.notes += {0: ["real values overflow fp16: X"], 1: ["real values vanish in fp16: Y"]}.get(
            number, []
        )
        if number > 150:
            each.notes.append("the profile's end is too large to judge: 4x3")
            each.model_ops[0] += " /Net/Sequential/Block/ConvBNLayer/Conv2D/"
            each.status, each.expectation = "fail", f"reason {number}"
    for error in (1, 3, 2):
        errors = {f"output_{n}": Accuracy(error / 10, 0.1, error, 4, "float32") for n in range(2)}
        made_up.results.append(result(f"whole-{error}", output_errors=errors, notes=made_up.results[2].notes))
    made_up.selection.planned += 3
    printed = commands.report(made_up, policy="allow_simulated = true")
    assert rows(printed) <= 24, printed
    for phrase in (
        "Note: the weights are drawn",
        "Note: the profile is x=1x3:2x3:4x3",
        f"real values overflow fp16 for 1 op: #0 {OPS[0]}",
        f"real values vanish in fp16 for 1 op: #1 {OPS[1]}",
        "whole-3: output_0 is off by up to 0.3, 75% of its bound",
        "whole-3: output_1 is off by up to 0.3, 75% of its bound",
        "165 model ops (151 passed)",
    ):
        assert phrase in printed


def test_a_model_under_two_versions_has_its_ops_counted_once(commands):
    printed = commands.report(model_run("net"), model_run("net", version="8.5.3.1"))
    assert "4 results for 2 model ops (2 passed)" in printed


def test_a_note_names_its_targets_unless_it_is_of_all(commands):
    own = {"converters": {"dropout": "mine.py"}}
    printed = commands.report(run(**own), run(version="8.5.3.1", shard=(1, 1), **own))
    assert printed.count("Note: the converter for dropout is from mine.py") == 1
    assert "Note: tensorrt 8.5.3.1: only shard 1/1" in printed


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ((0.0, 0.0, 0, 1.4e17), "exact"),
        ((1e-9, 1e-9, 2, 1.4e17), "under 0.1%"),
        ((0.1, 0.1, 4, 4), "100%"),
        ((0.1, 0.1, 4.001, 4), "1.01 times"),
        ((0.1, 0.1, 1e9, 4), "over 1,000 times"),
        ((0.1, 0.1, 1, 0), "not exact"),
        ((None, None, None, 4), "unbounded"),
    ],
)
def test_an_error_is_a_share_of_its_bound(commands, errors, words):
    commands.report(run([result("a-1", "fail", accuracy=Accuracy(*errors, "float32"))]))
    assert f"| a | 0 | 1 | 1 | {words} |" in commands.read("summary.md")


@pytest.mark.parametrize("name", ["command", "pytest"])
def test_a_real_run_has_its_table_behind_the_flag(folder, name):
    entry_point, selection = EntryPoint(name, folder), ["--op=relu", "-k", "fp32-static-model"]
    assert "error / bound" not in entry_point(*selection).output
    # The entry point runs pytest with -q, which takes back one -v.
    assert "error / bound" in entry_point(*selection, "-v", "--verbose").output


@pytest.mark.parametrize("command", ["run", "report", "fuzz", "repro", "ops"])
def test_the_help_gives_a_flag_no_value(command):
    printed = trtconform(command, "--help").output
    assert "--help" in printed
    assert "bool" not in printed.lower()

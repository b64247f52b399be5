"""`trtconform run` and pytest, from a user's own folder."""

import json
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from conformance.cli import app
from conformance.siblings import ROOT
from converters.registry import built_in
from reference.catalogue import catalogue
from tests.conftest import EntryPoint
from tests.lines import IDENTITY

EARLIER = '{"schema":1,"environment":{"backend":"sim"'
SMALL = "dropout-downgrade_p30-fp32-static-model_scaled"


def test_the_command_and_pytest_give_the_same_results_also_under_xdist(folder):
    selection = ["-k", "(first or negative) and not long", "--dtype=float16", "--op=squeeze2"]
    by_command = EntryPoint("command", folder)(*selection)
    expected = by_command.results
    assert {each["dtype"] for each in expected} == {"fp16"}
    assert set(by_command.statuses) == {"pass", "unsupported"}
    for more in ([], ["-n2"]):
        (folder / "out" / "results.json").unlink()
        done = EntryPoint("pytest", folder)(*selection, *more)
        assert (done.status, done.results, done.run["complete"]) == (0, expected, True), done.output
        assert "simulated" in done.output


def test_shards_add_up_to_the_whole_and_split_no_engine(command):
    selection = ["-k", "squeeze2-first and fp32"]
    whole = command(*selection).results
    shards = [command(*selection, f"--shard={index}/3").results for index in (1, 2, 3)]
    assert sorted((each for shard in shards for each in shard), key=whole.index) == whole
    engines = [{(each["shape_mode"], each["shape"].partition(".")[0]) for each in shard} for shard in shards]
    assert sum(map(len, engines)) == len(set().union(*engines))


def test_a_run_records_where_it_ran_and_writes_every_report(command):
    done = command("-k", SMALL, "--seed=7", "--tactic-sources=none")
    environment = done.run["environment"]
    assert (environment["backend"], environment["evidence"], environment["seed"]) == ("sim", "simulated", 7)
    assert environment["settings"] == {
        "tactic_sources": "none",
        "tf32": "off",
        "optimization_level": "default",
    }
    assert {"python", "numpy"} <= environment["versions"].keys()
    assert all(each["accuracy"]["bound_ulp"] == 1 and "latency" not in each for each in done.results)
    assert {file.name for file in done.out.glob("[!.]*")} == {
        "results.json",
        "junit.xml",
        "summary.md",
        "report.html",
    }


def test_a_failure_names_the_element_and_a_command_that_reruns_it(entry_point):
    done = entry_point(f"--converters={entry_point.write('my file.py', IDENTITY)}", "-k", SMALL)
    failure = done.results[0]
    mismatch = failure["mismatches"][0]
    assert (done.status, failure["status"]) == (1, "fail")
    assert f"Out[0, 0, 0] is {mismatch['got']}, expected {mismatch['expected']}" in done.output
    assert failure["rerun"] in done.output
    words = shlex.split(failure["rerun"])
    assert (
        subprocess.run([sys.executable, "-m", "conformance", *words[1:]], cwd=entry_point.folder).returncode
        == 1
    )
    assert json.loads((entry_point.folder / words[-1] / "results.json").read_text())["results"] == [failure]


def test_a_selection_of_nothing_is_an_error(entry_point):
    assert entry_point("-k", "no_such_case").status == {"command": 2, "pytest": 5}[entry_point.name]


def test_bad_options_exit_2_in_pytest_too(folder):
    done = EntryPoint("pytest", folder)("--backend=cuda")
    assert (done.status, "unknown backend 'cuda'" in done.output) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--backend cuda", "unknown backend 'cuda'"),
        ("--op top", "--op top matches no case"),
        ("--dtype fp8 --op relu", "--dtype fp8 matches no case"),
        ("-k 'a and'", "-k 'a and'"),
        ("--shard 0/2", "I from 1"),
        ("--jobs 0", "--jobs must"),
        ("--latency --op relu", "only the tensorrt backend measures latency"),
        ("--tactic-sources cublass --op relu", "unknown tactic source"),
        ("--backend reference --op relu", "needs --cases"),
        ("--backend fpga-model --converters x.py", "would not run --converters"),
        ("--cases absent.jsonl", "absent.jsonl"),
        ("--expectations absent.toml --op relu", "absent.toml"),
    ],
)
def test_bad_usage_names_its_cause_and_keeps_earlier_results(tmp_path, arguments, cause):
    (tmp_path / "results.json").write_text(EARLIER)
    words = ["run", "--backend", "sim", "--jobs", "1", "--out", str(tmp_path), *shlex.split(arguments)]
    done = CliRunner().invoke(app, words)
    assert (done.exit_code, cause in done.output) == (2, True), done.output
    assert (tmp_path / "results.json").read_text() == EARLIER


def test_a_broken_tensorrt_is_an_error_not_a_fall_back_to_sim(command):
    command.write("tensorrt.py", "raise ImportError('libnvinfer.so.8: cannot open')")
    done = command("--backend=", "-k", SMALL)
    assert (done.status, "libnvinfer.so.8" in done.output) == (2, True)


def test_ops_lists_the_catalogue():
    rows = json.loads(CliRunner().invoke(app, ["ops", "--json"]).output)
    assert {row["op"] for row in rows} == set(catalogue()) == set(built_in())
    ranks = {row["op"]: row["ranks"] for row in rows}
    assert (ranks["conv2d"], ranks["conv3d"], ranks["bmm"]) == ([4], [5], [3])


def test_the_manual_has_the_current_table_of_ops():
    assert CliRunner().invoke(app, ["ops"]).output in (ROOT / "docs" / "ops.md").read_text()


def test_doctor_says_what_runs_and_how_to_get_the_rest():
    lines = {each.split()[0]: each for each in CliRunner().invoke(app, ["doctor"]).output.splitlines()}
    assert "ready: sim" in lines["sim"]
    assert "ready" in lines["tensorrt"] or "pip install '.[trt86]'" in lines["tensorrt"]


def test_the_documented_example_passes(entry_point):
    example = ROOT / "docs" / "examples" / "my_dropout.py"
    done = entry_point(f"--converters={example}", "-k", "dropout and not model and not dynamic")
    assert done.status == 0, done.output
    assert done.run["environment"]["converters"] == {"dropout": str(example)}
    assert example.read_text() in (ROOT / "docs" / "converters.md").read_text()


def test_pytest_refuses_to_pass_on_other_tests_when_no_case_is_selected(folder):
    entry_point = EntryPoint("pytest", folder)
    done = entry_point(entry_point.write("test_mine.py", "def test_mine(): pass"), "-k", "mine or droput")
    assert (done.status, "no conformance case" in done.output) == (2, True)


def test_what_pytest_deselects_makes_a_filtered_run_not_an_incomplete_one(folder):
    entry_point = EntryPoint("pytest", folder)
    entry_point.write("conftest.py", "def pytest_collection_modifyitems(items): del items[1:]")
    run = entry_point("-k", SMALL).run
    assert (len(run["results"]), run["complete"], run["selection"]["filters"][-1]) == (
        1,
        True,
        "pytest's selection",
    )


def test_pytest_refuses_a_model_when_the_suite_is_not_collected(folder):
    (folder / "test_mine.py").write_text("def test_mine(): pass")
    command = [sys.executable, "-m", "pytest", "-p", "conformance.plugin", "--model=model.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "no conformance case" in done.stdout + done.stderr) == (2, True)


@pytest.mark.parametrize("flag", ["--converters", "--cases", "--model", "--expectations"])
def test_a_second_input_does_not_replace_the_first(entry_point, flag):
    done = entry_point(f"{flag}=first", f"{flag}=second")
    assert (done.status, f"{flag} takes one path, and got first and second" in done.output) == (2, True)


@pytest.mark.parametrize("words", [["gate"], ["report", "--out=report"]])
def test_a_second_policy_does_not_replace_the_first(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, [*words, "results", "--policy=strict", "--policy=lax"])
    assert (done.exit_code, "--policy takes one path" in done.output) == (2, True)

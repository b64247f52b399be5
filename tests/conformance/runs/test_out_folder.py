"""No result is lost, and no file of the user's."""

import json
import resource
import subprocess

import pytest

from tests.conformance.execution.test_isolation import faulty_options, wait_until
from tests.lines import line, named_dropouts, tensor
from tests.reports.made_up_runs import run, save
from tests.reports.report_commands import trtconform

FILES = ["results.json", "summary.md", "report.html", "junit.xml", "outdated.txt"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_the_users_is_not_replaced(command, name):
    mine = command.folder / command.write(f"out/{name}", '{"results": "mine"}')
    done = command("--cases", command.write("c.jsonl", named_dropouts("a")))
    assert (done.status, f"did not write {mine}" in done.output) == (2, True), done.output
    assert trtconform("report", save(command.folder / "run", run()), "--out", command.out).exit_code == 2
    assert {each.name: each.read_text() for each in command.out.glob("[!.]*")} == {
        name: '{"results": "mine"}'
    }


def test_a_case_file_in_the_place_of_the_results_is_kept(entry_point):
    cases = entry_point.write("out/results.json", named_dropouts("a"))
    assert entry_point(f"--cases={cases}").status == 2
    assert (entry_point.folder / cases).read_text() == named_dropouts("a")


def test_a_second_run_on_one_folder_is_refused(entry_point):
    waits = "pathlib.Path('began').touch()\nwhile not pathlib.Path('go').exists(): time.sleep(0.05)\n1 / 0"
    first = subprocess.Popen(
        entry_point.command(*faulty_options(entry_point, {"a": waits})),
        cwd=entry_point.folder,
        stdout=subprocess.DEVNULL,
    )
    try:
        wait_until((entry_point.folder / "began").exists)
        second = entry_point("--cases=c.jsonl")
        merged = trtconform("report", save(entry_point.folder / "run", run()), "--out", entry_point.out)
    finally:
        (entry_point.folder / "go").touch()
    assert (second.status, "another command is writing" in second.output) == (2, True), second.output
    assert (merged.exit_code, first.wait(), second.statuses) == (2, 1, ["error"])


def with_files_up_to(size, entry_point, *options):
    """A limit on a file's size fails a write as a full disk does, short write and all."""
    return subprocess.run(
        entry_point.command(*options),
        cwd=entry_point.folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )


def test_a_full_disk_leaves_results_that_resume(entry_point, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    options = ["--cases=" + entry_point.write("c.jsonl", named_dropouts(*(f"n{each}" for each in range(60))))]
    done = with_files_up_to(10_000, entry_point, *options)
    assert (done.returncode, f"cannot write {entry_point.out}/" in done.stdout + done.stderr) == (2, True), (
        done.stderr
    )
    assert 0 < len(json.loads((entry_point.out / "results.json").read_bytes())["results"]) < 60
    assert entry_point(*options, "--resume").statuses == ["pass"] * 60


@pytest.mark.parametrize("statement", ["print('x' * 100_000, flush=True)", "raise ValueError('x' * 9000)"])
def test_a_full_temporary_folder_stops_the_run_and_blames_no_case(command, monkeypatch, statement):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    done = with_files_up_to(10_000, command, *faulty_options(command, {"a": statement}))
    assert (done.returncode, "set TMPDIR" in done.stderr) == (2, True), done.stderr
    assert json.loads((command.out / "results.json").read_bytes())["results"] == []


def test_a_run_with_nothing_but_unsupported_cases_is_not_as_expected(entry_point):
    inputs = {"X": tensor([1.0, 2.0]), "Index": tensor([2], "int32")}
    divided = {"X": tensor([1], "int32"), "Y": tensor([0], "int32")}
    lines = line("gather", {}, None, inputs=inputs) + line("elementwise_div", {}, None, inputs=divided)
    done = entry_point("--cases=" + entry_point.write("c.jsonl", lines))
    assert (done.status, done.statuses) == (1, ["unsupported"] * 2), done.output
    assert all("undefined" in each["reason"] for each in done.results)
    assert "As expected" not in done.output
    assert (entry_point.out / "summary.md").read_text().startswith("# Failed: 2 results, nothing checked")

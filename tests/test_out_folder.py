"""No result is lost, and no file of the user's."""

import json
import resource
import subprocess

import pytest

from tests.lines import line, named_dropouts, tensor
from tests.made_up_runs import run, save
from tests.report_commands import trtconform
from tests.test_isolation import faulty_options, wait_until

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


def test_a_case_file_in_the_place_of_the_results_is_kept(door):
    cases = door.write("out/results.json", named_dropouts("a"))
    assert door(f"--cases={cases}").status == 2
    assert (door.folder / cases).read_text() == named_dropouts("a")


def test_a_second_run_on_one_folder_is_refused(door):
    waits = "pathlib.Path('began').touch()\nwhile not pathlib.Path('go').exists(): time.sleep(0.05)\n1 / 0"
    first = subprocess.Popen(
        door.command(*faulty_options(door, {"a": waits})), cwd=door.folder, stdout=subprocess.DEVNULL
    )
    try:
        wait_until((door.folder / "began").exists)
        second = door("--cases=c.jsonl")
        merged = trtconform("report", save(door.folder / "run", run()), "--out", door.out)
    finally:
        (door.folder / "go").touch()
    assert (second.status, "another command is writing" in second.output) == (2, True), second.output
    assert (merged.exit_code, first.wait(), second.statuses) == (2, 1, ["error"])


def with_files_up_to(size, door, *options):
    """A limit on a file's size fails a write as a full disk does, short write and all."""
    return subprocess.run(
        door.command(*options),
        cwd=door.folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )


def test_a_full_disk_leaves_results_that_resume(door, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    options = ["--cases=" + door.write("c.jsonl", named_dropouts(*(f"n{each}" for each in range(60))))]
    done = with_files_up_to(10_000, door, *options)
    assert (done.returncode, f"cannot write {door.out}/" in done.stdout + done.stderr) == (2, True), (
        done.stderr
    )
    assert 0 < len(json.loads((door.out / "results.json").read_bytes())["results"]) < 60
    assert door(*options, "--resume").statuses == ["pass"] * 60


@pytest.mark.parametrize("statement", ["print('x' * 100_000, flush=True)", "raise ValueError('x' * 9000)"])
def test_a_full_temporary_folder_stops_the_run_and_blames_no_case(command, monkeypatch, statement):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    done = with_files_up_to(10_000, command, *faulty_options(command, {"a": statement}))
    assert (done.returncode, "set TMPDIR" in done.stderr) == (2, True), done.stderr
    assert json.loads((command.out / "results.json").read_bytes())["results"] == []


def test_a_run_with_nothing_but_unsupported_cases_is_not_as_expected(door):
    inputs = {"X": tensor([1.0, 2.0]), "Index": tensor([2], "int32")}
    divided = {"X": tensor([1], "int32"), "Y": tensor([0], "int32")}
    lines = line("gather", {}, None, inputs=inputs) + line("elementwise_div", {}, None, inputs=divided)
    done = door("--cases=" + door.write("c.jsonl", lines))
    assert (done.status, done.statuses) == (1, ["unsupported"] * 2), done.output
    assert all("undefined" in each["reason"] for each in done.results)
    assert "As expected" not in done.output
    assert (door.out / "summary.md").read_text().startswith("# Failed: 2 results, nothing checked")

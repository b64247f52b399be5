"""Yesterday's results do not open the gate for a run that never started."""

import pytest

from tests.conftest import EntryPoint
from tests.reports.made_up_runs import run, save
from tests.reports.report_commands import trtconform

SMALL = ["-k", "squeeze2-listed-fp32-static-model"]


def assert_refused(done):
    assert (done.exit_code, "is outdated" in " ".join(done.output.split())) == (2, True), done.output


@pytest.mark.parametrize(("name", "more"), [("command", []), ("pytest", []), ("pytest", ["-n1"])])
@pytest.mark.parametrize("fault", ["--converters=broken", "--cases=broken", "--expectations=broken"])
def test_a_run_that_does_not_start_keeps_the_results_and_opens_no_gate(folder, name, more, fault):
    entry_point = EntryPoint(name, folder)
    save(entry_point.out, run())
    before = (entry_point.out / "results.json").read_bytes()
    assert trtconform("gate", entry_point.out).exit_code == 0
    entry_point.write("broken", "def broken(")
    assert entry_point(fault, *SMALL, *more).status != 0
    assert (entry_point.out / "results.json").read_bytes() == before
    assert_refused(trtconform("gate", entry_point.out))
    assert_refused(trtconform("gate", entry_point.out / "results.json"))


def test_outdated_results_serve_as_a_baseline_and_the_next_run_replaces_them(command):
    save(command.out, run())
    assert command("--cases=absent.jsonl").status == 2
    newer = save(command.folder / "newer", run())
    assert trtconform("gate", newer, "--baseline", command.out).exit_code == 0
    assert command(*SMALL).status == 0
    assert trtconform("report", command.out, "--out", command.folder / "report").exit_code == 0


def test_a_report_that_fails_leaves_no_merged_file_to_gate_on(command):
    merged = command.folder / "report"
    save(command.out, run())
    assert trtconform("report", command.out, "--out", merged).exit_code == 0
    assert command("--cases=absent.jsonl").status == 2
    assert_refused(trtconform("report", command.out, "--out", merged))
    assert_refused(trtconform("gate", merged))
    (command.out / "outdated.txt").unlink()
    assert trtconform("report", command.out, "--out", merged).exit_code == 0
    assert trtconform("gate", merged).exit_code == 0


def test_listing_the_tests_outdates_nothing(folder):
    entry_point = EntryPoint("pytest", folder)
    save(entry_point.out, run())
    assert entry_point("--collect-only", *SMALL).status == 0
    assert trtconform("gate", entry_point.out).exit_code == 0

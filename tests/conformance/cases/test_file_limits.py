import os
import subprocess
import sys
import tracemalloc

import pytest

from tests.reports.made_up_runs import run, save
from tests.reports.report_commands import trtconform

ONE_CASE = "run --backend=sim --jobs=1 --op=squeeze2 -k listed-fp32-static-model-distinct"


@pytest.mark.parametrize(
    ("arguments", "limit", "message"),
    [
        ("run --cases big", 1 << 30, "1 GiB for a case file"),
        (f"{ONE_CASE} --expectations big", 16 << 20, "16 MiB for a file of expectations"),
        ("gate big", 2 << 30, "2 GiB for a results file"),
        ("report good --out out --baseline big", 2 << 30, "2 GiB for a results file"),
        ("gate good --policy big", 16 << 20, "16 MiB for a policy"),
    ],
)
def test_a_file_past_its_limit_is_refused_unread(folder, monkeypatch, arguments, limit, message):
    monkeypatch.chdir(folder)
    save(folder / "good", run())
    (folder / "big").touch()
    os.truncate(folder / "big", limit + 1)
    tracemalloc.start()
    try:
        done = trtconform(*arguments.split())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (done.exit_code, f"big is over the limit of {message}" in done.output) == (2, True), done.output
    assert peak < limit


@pytest.mark.parametrize(
    ("size", "status", "message"), [(16 << 20, 1, "10 is missing"), ((16 << 20) + 1, 2, "16 MiB")]
)
def test_a_pipe_is_read_whole_up_to_the_limit(folder, size, status, message):
    command = [sys.executable, "-m", "conformance", "gate", save(folder, run()), "--policy=/dev/stdin"]
    policy = 'required_versions = ["10"]'.rjust(size)
    done = subprocess.run(command, input=policy, capture_output=True, text=True)
    assert (done.returncode, message in done.stdout + done.stderr) == (status, True), done.stderr

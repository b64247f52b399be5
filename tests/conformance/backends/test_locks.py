"""Processes on one GPU hold a lock to load plans, and for builds that compile nothing."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance.backends.base import create
from conformance.backends.tensorrt.locks import compiles_nothing, lock
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target

HOLDS = """
import pathlib, sys
from conformance.backends.tensorrt.locks import lock
with lock(pathlib.Path(sys.argv[1]), 60):
    print(flush=True)
    input()
"""


def test_one_has_the_lock_at_a_time(tmp_path):
    inside = []

    def company(number):
        with lock(tmp_path / "new" / "lock", 60):
            inside.append(number)
            time.sleep(0.005)
            found = len(inside)
            inside.remove(number)
        return found

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(company, range(32))) == {1}


@pytest.mark.parametrize(("fate", "patience_seconds"), [(signal.SIGKILL, 600), (signal.SIGSTOP, 0.1)])
def test_a_holder_that_dies_or_hangs_stops_no_one(tmp_path, fate, patience_seconds):
    command = [sys.executable, "-c", HOLDS, tmp_path / "lock"]
    with ThreadPoolExecutor(1) as thread, subprocess.Popen(command, stdin=-1, stdout=-1) as holder:
        assert holder.stdout.readline()
        holder.send_signal(fate)
        work = thread.submit(lock(tmp_path / "lock", patience_seconds)(lambda: "done"))
        try:
            assert work.result(timeout=60) == "done"
        finally:
            holder.kill()


def test_a_folder_that_cannot_be_made_costs_nothing_and_errors_pass_through(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="the work's own"), lock(tmp_path / "file" / "lock", 600):
        raise OSError("the work's own")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("pad3d-reflect_ncdhw-fp32-dynamic", True),  # Its arithmetic is on shapes alone.
        ("dropout-downgrade_p30-fp32-static", True),
        ("squeeze2-listed-bool-static", False),
        ("relu-default-fp32-static", False),
        ("top_k-default-fp32-static", False),
    ],
)
def test_only_builds_that_compile_nothing_are_serial(words, expected):
    spec = next(
        case.engine for case in built_in_cases([words.partition("-")[0]]) if case.id.startswith(words)
    )
    definition = create(Target("sim")).define(spec)
    assert compiles_nothing(definition.network) == expected

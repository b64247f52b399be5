"""xdist's socket workers on loopback stand for other hosts."""

import contextlib
import re
import subprocess
import sys

import pytest

from tests.conftest import EntryPoint

SELECTION = ["--op=squeeze2", "-k", "squeeze2-listed and fp32 and not model"]
SERVER = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
DIES_ONCE = """
import os, pathlib

def pytest_runtest_call(item):
    if item.name.endswith("-ties") and not pathlib.Path("died").exists():
        pathlib.Path("died").touch()
        os._exit(1)
"""


@contextlib.contextmanager
def host(name, folder):
    with subprocess.Popen(SERVER, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                found[1] for line in server.stdout if (found := re.search(r"127.0.0.1', (\d+)", line))
            )
            yield [f"--px=id={name}//socket=127.0.0.1:{port}", f"--tx=popen//via={name}"]
        finally:
            server.kill()


@pytest.mark.parametrize("one_dies", [False, True])
def test_two_remote_workers_give_the_results_of_one_process(folder, one_dies):
    expected = EntryPoint("command", folder)(*SELECTION).results
    (folder / "out" / "results.json").unlink()
    entry_point = EntryPoint("pytest", folder)
    entry_point.write("dying.py", DIES_ONCE if one_dies else "")
    with host("a", folder) as first, host("b", folder) as second:
        done = entry_point("--dist=load", *first, *second, "-p", "dying", *SELECTION)
    assert done.status == 0, done.output
    assert (done.run["complete"], done.results) == (True, expected)
    assert (folder / "died").exists() == one_dies

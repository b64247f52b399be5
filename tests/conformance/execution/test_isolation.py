"""Each fault is really caused, inside a converter or while an engine runs."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.lines import named_dropouts

FAULTS = {
    "segfault": ("ctypes.string_at(0)", "crash", "signal 11"),
    "abort": ("os.abort()", "crash", "signal 6"),
    "exit_zero": ("os._exit(0)", "crash", "exited with status 0"),
    "system_exit": ("sys.exit(0)", "error", "SystemExit"),
    "killed": ("os.kill(os.getpid(), 9)", "crash", "out of memory"),
    "memory": ("bytearray(1 << 60)", "error", "MemoryError"),
    "hang_holding_the_gil": ("ctypes.PyDLL(None).sleep(600)", "timeout", "--case-timeout"),
    "raises": ("1 / 0", "error", "ZeroDivisionError"),
}
FAULTY = """
import ctypes, os, pathlib, sys, time
from conformance import converter

@converter("dropout")
def dropout(ctx, inputs, attrs):
    print("about to run", attrs["seed"], flush=True)
    exec({statements!r}[attrs["seed"]])
    return {{"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}}
"""


def faulty_options(entry_point, statements):
    converters = entry_point.write("faulty.py", FAULTY.format(statements=list(statements.values())))
    return [
        f"--converters={converters}",
        f"--cases={entry_point.write('c.jsonl', named_dropouts(*statements))}",
    ]


def test_a_fault_costs_one_case(entry_point):
    statements = {}
    for name, (statement, _, _) in FAULTS.items():
        statements |= {name: statement, f"after_{name}": "pass"}
    done = entry_point(*faulty_options(entry_point, statements), "--case-timeout=3")
    assert done.status == 1, done.output
    assert done.run["complete"]
    for place, result in enumerate(done.results):
        _, status, reason = FAULTS.get(result["name"], (None, "pass", ""))
        assert (result["status"], reason in result.get("reason", "")) == (status, True), result
        assert status == "pass" or f"about to run {place}" in result["log"]
    assert len(done.results) == 2 * len(FAULTS)


CRASHES_ON_ONE_INPUT = """
import ctypes
import numpy as np
from conformance import converter
from conformance.backends.sim.engine import SimulatedEngine
from converters.ops.squeeze2 import squeeze2

converter("squeeze2")(squeeze2)
run = SimulatedEngine.run
SimulatedEngine.run = lambda self, x: ctypes.string_at(0) if (x["X"] == -5).all() else run(self, x)
"""


NOTES_DEADLINES = """
import faulthandler, time
late, clock, set_deadline = [0], time.monotonic, faulthandler.dump_traceback_later

def note(event):
    with open("events", "a") as file:
        file.write(event + " ")

def slow_run(self, inputs):
    note("run")
    late[0] += 2
    return run(self, inputs)

SimulatedEngine.run, time.monotonic = slow_run, lambda: clock() + late[0]
faulthandler.dump_traceback_later = lambda *args, **more: (note("set"), set_deadline(*args, **more))
"""


def test_a_crash_on_one_input_spares_the_other_cases_of_its_engine(entry_point):
    done = entry_point(
        f"--converters={entry_point.write('c.py', CRASHES_ON_ONE_INPUT)}",
        "-k",
        "squeeze2-listed-fp32-static-model",
    )
    assert {each["data"]: each["status"] for each in done.results if each["status"] != "pass"} == {
        "equal": "crash"
    }
    assert len(done.results) > 10


def test_each_case_of_an_engine_has_the_whole_timeout(command):
    """The clock is set forward in place of a wait."""
    slow = CRASHES_ON_ONE_INPUT.rpartition("SimulatedEngine.run =")[0] + NOTES_DEADLINES
    done = command(f"--converters={command.write('c.py', slow)}", "-k", "squeeze2-listed-fp32-static-model")
    assert set(done.statuses) == {"pass"}
    assert (command.folder / "events").read_text().count("set run") == len(done.results)


def test_a_crash_on_import_is_an_error_with_the_log(command):
    done = command(
        "--converters", command.write("c.py", "import ctypes\nctypes.string_at(0)"), "-k", "dropout"
    )
    assert done.status == 2
    assert "signal 11" in done.output
    assert "c.py" in done.output


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl_c", "kill_9"])
def test_a_stopped_run_is_readable_and_resumes(entry_point, stop):
    count = "open('runs', 'a').write(str(attrs['seed']))"
    block = (
        "pathlib.Path('pid').exists() or (pathlib.Path('pid').write_text(str(os.getpid())), time.sleep(600))"
    )
    options = [*faulty_options(entry_point, {"a": count, "b": count, "c": block, "d": count}), "--jobs=1"]
    process = subprocess.Popen(
        entry_point.command(*options),
        cwd=entry_point.folder,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    results, pid = entry_point.out / "results.json", entry_point.folder / "pid"
    wait_until(lambda: pid.exists() and pid.read_text() and results.read_text().count('"status"') == 2)
    os.kill(process.pid, stop)
    assert process.wait() != 0
    wait_until(lambda: not is_alive(pid.read_text()))
    stopped = json.loads(results.read_text())
    assert (stopped["complete"], [each["name"] for each in stopped["results"]]) == (False, ["a", "b"])

    done = entry_point(*options, "--resume")
    assert (done.status, done.run["complete"], done.statuses) == (0, True, ["pass"] * 4), done.output
    assert (entry_point.folder / "runs").read_text() == "013"


def test_resume_refuses_results_of_other_code_and_keeps_them(command):
    options = faulty_options(command, {"a": "pass"})
    before = command(*options).run
    with (command.folder / "helper.py").open("a") as file:
        file.write("# edited\n")
    done = command(*options, "--resume")
    assert (done.status, done.run) == (2, before)
    assert "cannot resume" in done.output


def test_resume_takes_the_same_filters_in_another_order(command):
    command("--op=relu", "--op=abs", "-k", "fp32-static-model-distinct")
    done = command("--op=abs", "--op=relu", "-k", "fp32-static-model-distinct", "--resume")
    assert (done.status, done.statuses) == (0, ["pass", "pass"]), done.output

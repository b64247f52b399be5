"""What the benchmarks that set a run beside a peer or a limit have in common."""

import argparse
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from conformance.planning.matrix import built_in_cases
from reports.reading import read_runs
from reports.results import Run


class Timed(NamedTuple):
    run: Run
    seconds: float
    """Of the whole process."""

    def passed(self):
        """The valid cases that passed."""
        ids = {each.id for each in self.run.results if each.status == "pass" and not each.invalid}
        return [case for case in built_in_cases({each.op for each in self.run.results}) if case.id in ids]


def parser_of(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--op", action="append", help="only this op; may be repeated")
    parser.add_argument("--shard", metavar="I/N", help="only this sample of each op's engines")
    parser.add_argument("--tactic-sources")
    return parser


def options_of(arguments):
    given = [("op", op) for op in arguments.op or ()]
    given += [("shard", arguments.shard), ("tactic-sources", arguments.tactic_sources)]
    return [f"--{name}={value}" for name, value in given if value]


@contextlib.contextmanager
def empty_caches():
    """Ours, and the CUDA driver's, which would give a peer the kernels that we have compiled."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TRTCONFORM_CACHE_DIR=f"{folder}/cache", CUDA_CACHE_PATH=f"{folder}/cuda")
        yield Path(folder)


def seconds_of(command, statuses=(0,)):
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode not in statuses:
        sys.exit(f"{command} exited with {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return time.perf_counter() - began


def harness(*options, start=("conformance", "run")):
    with tempfile.TemporaryDirectory() as out:
        seconds = seconds_of([sys.executable, "-m", *start, f"--out={out}", *options], (0, 1))
        (run,) = read_runs(Path(out))
    if not run.complete:
        sys.exit(f"the run with {options} did not finish")
    return Timed(run, seconds)


def apart(function, *args):
    """The seconds of a new process that makes this call."""
    began = time.perf_counter()
    process = multiprocessing.get_context("spawn").Process(target=function, args=args)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"{function.__name__} exited with {process.exitcode}")
    return time.perf_counter() - began

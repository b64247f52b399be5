"""`pytest -k pad3d` with no GPU, against its bare engine builds plus as many empty tests."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance import InvalidInput, Unsupported
from conformance.backends.base import Refused, create
from conformance.cases.case import by_engine
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target
from conformance.siblings import ROOT

EMPTY_TESTS = "import pytest\n@pytest.mark.parametrize('n', range({count}))\ndef test_nothing(n): pass\n"


def pytest_seconds(folder, *options):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *options], cwd=folder, check=True, capture_output=True
    )
    return time.perf_counter() - began


def build_seconds(cases):
    backend, began = create(Target("sim")), time.perf_counter()
    for case, *_ in by_engine(cases):
        with contextlib.suppress(InvalidInput, Unsupported, Refused):
            definition = backend.define(case.engine)
            backend.plan(definition, backend.configure(definition))
    return time.perf_counter() - began


def main():
    cases = built_in_cases(["pad3d"])
    builds = build_seconds(cases)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_empty.py").write_text(EMPTY_TESTS.format(count=len(cases)))
        empty = pytest_seconds(folder)
    print(f"builds {builds:.1f} s, and {len(cases)} empty tests {empty:.1f} s")
    for jobs in ([], ["--jobs=1"]):
        seconds = pytest_seconds(
            ROOT, "conformance/suite.py", "-k", "pad3d", "--backend=sim", "--no-cache", *jobs
        )
        print(f"pytest -k pad3d {' '.join(jobs)}: {seconds:.1f} s, {seconds / (builds + empty):.2f}x")


if __name__ == "__main__":
    main()

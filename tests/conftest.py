import importlib.util
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from conformance.execution import user_converters
from conformance.ops import records
from conformance.runs import user_ops
from conformance.runs.environment import nvidia_smi
from conformance.siblings import ROOT
from reference.catalogue import catalogue


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (importlib.util.find_spec("tensorrt") and nvidia_smi("name")):
        pytest.skip("needs TensorRT and a GPU")


@pytest.fixture(autouse=True)
def only_built_in_ops():
    """A command that runs in this process brings a user's ops into it."""
    kept = [(table, dict(table)) for table in (catalogue(), records())]
    yield
    for table, entries in kept:
        table.clear()
        table.update(entries)
    user_converters.load.cache_clear()
    user_ops.adopt.cache_clear()


@dataclass
class Finished:
    status: int
    output: str
    out: Path

    @property
    def run(self):
        return json.loads((self.out / "results.json").read_bytes())

    @property
    def results(self):
        return self.run["results"]

    @property
    def statuses(self):
        return [result["status"] for result in self.results]


class EntryPoint:
    """Runs the matrix as a user would, from a folder outside the checkout."""

    def __init__(self, name, folder):
        self.name, self.folder, self.out = name, folder, folder / "out"

    def command(self, *arguments):
        start = ["conformance", "run"]
        if self.name == "pytest":
            start = ["pytest", "-p", "conformance.plugin", "--pyargs", "conformance.suite", "-q"]
        return [sys.executable, "-m", *start, "--backend=sim", f"--out={self.out}", *map(str, arguments)]

    def __call__(self, *arguments):
        done = subprocess.run(self.command(*arguments), cwd=self.folder, capture_output=True, text=True)
        return Finished(done.returncode, done.stdout + done.stderr, self.out)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # It would turn off a child's pytest-benchmark.
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TRTCONFORM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def command(folder):
    return EntryPoint("command", folder)


@pytest.fixture(params=["command", "pytest"])
def entry_point(request, folder):
    return EntryPoint(request.param, folder)

"""Samples of real runs, as schema 1 wrote them. Every release must open them whole: never regenerate them."""

import json
from pathlib import Path

import pytest

from tests.reports.report_commands import trtconform

FIXTURES = Path(__file__).with_name("fixtures")


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["tensorrt", "paddle-trt", "merged", "timed-a", "timed-b"])
def test_a_schema_1_file_opens_whole(tmp_path, name):
    path = FIXTURES / f"schema-1-{name}.json"
    done = trtconform("report", path, "--out", tmp_path)
    assert done.exit_code == 0, done.output
    stored, rewritten = json.loads(path.read_text()), json.loads((tmp_path / "results.json").read_text())
    assert stored["results"]
    assert holds(rewritten["results"], stored["results"])
    assert holds(rewritten["environment"], stored["environment"])

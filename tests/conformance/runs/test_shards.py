"""Shards by measured cost."""

import json
from collections import Counter

import pytest

from conformance.cases.case import by_engine
from conformance.planning.matrix import built_in_cases
from conformance.runs import shards
from reports.reading import read_runs
from tests.reports.report_commands import trtconform

FEW = ["--backend=sim", "--jobs=1", "--op=relu", "--op=squeeze2", "-k", "fp32-static and distinct and rank"]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_shards_hold_each_case_once_and_are_even_and_split_few_ops(count):
    cases = built_in_cases(["abs", "dropout", "relu", "squeeze2", "tanh"])
    costs = {"abs": 900, "dropout": 1, "relu": 40, "squeeze2": 300, "gone": 50}
    parts = [shards.part(cases, index + 1, count, costs) for index in range(count)]
    assert [case for part in parts for case in part] == cases
    loads = [sum(costs.get(group[0].engine.op, 50) for group in by_engine(part)) for part in parts]
    assert max(abs(load - sum(loads) / count) for load in loads) < 900
    assert Counter(op for part in parts for op in {case.engine.op for case in part}).total() < 5 + count


def test_merged_shards_equal_the_run_that_measured_their_costs_and_no_other_split_fills_a_gap(folder):
    def run(name, *options):
        done = trtconform("run", *FEW, "--out", folder / name, *options)
        assert done.exit_code == 0, done.output
        return folder / name

    whole = run("whole")
    parts = [run(f"part{each}", f"--shard={each}/2", "--shard-costs", whole) for each in (1, 2)]
    assert trtconform("report", *parts, "--out", folder / "merged").exit_code == 0
    (one,), merged = read_runs(whole), read_runs(folder / "merged")
    assert [result for each in merged for result in each.results] == one.results
    assert shards.read_costs(folder / "merged").keys() == one.engine_seconds.keys() == {"relu", "squeeze2"}

    other = run("other", "--shard=2/2")
    assert "missing 1 shard" in trtconform("report", parts[0], other, "--out", folder / "mixed").output


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ({"engine_seconds": {"relu": 1}}, [], "is for a --shard"),
        ({"engine_seconds": {"relu": -1}}, ["--shard=1/2"], ">= 0"),
        ({"results": []}, ["--shard=1/2"], "has no engine_seconds"),
    ],
)
def test_bad_costs_are_refused(folder, content, options, cause):
    (costs := folder / "costs.json").write_text(json.dumps(content))
    done = trtconform("run", *FEW, "--out", folder / "out", "--shard-costs", costs, *options)
    assert (done.exit_code, cause in done.output) == (2, True), done.output

import itertools
import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conformance.cases import casefile
from conformance.cases.draft import Draft
from conformance.cli import app
from conformance.execution.runner import Runner
from conformance.fuzz.drawing import fresh_cases
from conformance.ops import records
from conformance.planning import plans
from conformance.siblings import ROOT
from tests.lines import IDENTITY

FPGA = ("--backend", "fpga-model", "--jobs", "1")
EARLIER = '{"op":"squeeze2","inputs":{"X":{"dtype":"int32","shape":[1],"data":[4]}}}'


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*words):
    return CliRunner().invoke(app, words)


def drawn(ops, seed, count):
    return list(itertools.islice(fresh_cases(ops, seed), count))


@pytest.fixture
def limited(monkeypatch):
    """Ends the stream by count, so that a test does not depend on the machine's speed."""

    def limit(count):
        monkeypatch.setattr(
            "conformance.fuzz.drawing.fresh_cases", lambda ops, seed: iter(drawn(ops, seed, count))
        )

    return limit


def test_a_seed_repeats_its_cases_and_another_does_not():
    first, again, other = ([case.id for case in drawn(["squeeze2"], seed, 30)] for seed in (1, 1, 2))
    assert first == again
    assert len(set(first) & set(other)) < 10


OFTEN_INVALID = ("dropout", "squeeze2", "top_k_v2")
NO_BATCH_AXIS = ("gather", "gather_nd", "index_select", "set_value")
"""Their other inputs seldom have the first axis of X."""


@pytest.mark.parametrize("op", records())
def test_most_cases_are_valid_and_they_vary(op):
    drafts = [Draft.of(case, 0) for case in drawn([op], 0, 100)]
    valid = [draft for draft in drafts if not draft.objection]
    assert len(drafts) / 2 < len(valid)
    assert len(valid) < len(drafts) or op not in OFTEN_INVALID
    planned = {each.row["shape_mode"] for each in plans.read(records()[op])}
    modes = planned - ({"implicit"} if op in NO_BATCH_AXIS else set())
    assert {draft.shape_mode for draft in valid} >= modes
    assert modes == {"static"} or any(
        len(set(span)) > 1 for draft in valid for span in draft.profile.values()
    )


def test_failures_are_shrunk_and_added_to_a_file_that_reproduces_them(limited):
    limited(120)
    Path("found.jsonl").write_text(EARLIER)
    done = invoke("fuzz", *FPGA, "--op", "dropout", "--seed", "1", "--out", "found.jsonl")
    assert done.exit_code == 1
    assert "dropout_implementation=upscale_in_train" in done.output
    assert Path("found.jsonl").read_text().startswith(EARLIER + "\n")
    assert [path.name for path in Path().iterdir()] == ["found.jsonl"]
    saved = {case.id: case for case in casefile.read(Path("found.jsonl"))}
    assert saved[re.search(r"trtconform repro (\S+)", done.output)[1]].input_shapes == {"X": []}

    assert invoke("run", *FPGA, "--cases", "found.jsonl", "--op", "dropout").exit_code == 1
    assert {each["status"] for each in json.loads(Path("results/results.json").read_text())["results"]} == {
        "fail"
    }


def test_right_converters_leave_no_file_and_each_run_has_a_new_seed(limited):
    limited(16)
    runs = [invoke("fuzz", "--backend", "sim", "--op", "squeeze2", "--jobs", "1") for _ in range(2)]
    assert [done.exit_code for done in runs] == [0, 0]
    assert len({re.search(r"--seed (\d+)", done.output)[1] for done in runs}) == 2
    assert not list(Path().iterdir())


def test_ctrl_c_keeps_what_was_found(monkeypatch):
    run = Runner.run

    def until_a_failure(self, cases):
        for result in run(self, cases):
            yield result
            if result.status == "fail":
                raise KeyboardInterrupt

    monkeypatch.setattr(Runner, "run", until_a_failure)
    done = invoke("fuzz", *FPGA, "--op", "dropout", "--seed", "1")
    assert done.exit_code == 1
    assert "Interrupted" in done.output
    assert len(casefile.read(Path("fuzz-failures.jsonl"))) == 1


def test_users_converters_are_what_is_drawn(limited):
    limited(16)
    Path("mine.py").write_text(IDENTITY)
    options = "fuzz", "--backend", "sim", "--jobs", "1", "--seed", "1", "--converters"
    done = invoke(*options, "mine.py", "--seconds", "8")
    assert done.exit_code == 1, done.output
    assert {case.engine.op for case in casefile.read(Path("fuzz-failures.jsonl"))} == {"dropout"}
    Path("new.py").write_text((ROOT / "docs/examples/my_stanh.py").read_text().replace("stanh", "my_op"))
    for untried in (("mine.py", "--op", "relu"), ("new.py",)):
        done = invoke(*options, *untried)
        assert (done.exit_code, "would draw no case of" in done.output) == (2, True), done.output


def test_a_run_that_judges_nothing_is_no_pass():
    done = invoke("fuzz", *FPGA, "--op", "pad3d", "--seconds", "0.1")
    assert done.exit_code == 2
    assert "no case was judged" in done.output


@pytest.mark.parametrize(
    "options", [("--op", "pad4d"), ("--seconds", "0"), ("--cases", "notes.txt"), ("--out", "notes.txt")]
)
def test_bad_usage(options):
    Path("notes.txt").write_text("not cases")
    done = invoke("fuzz", *FPGA, *options)
    assert done.exit_code == 2
    assert done.output.startswith("error: ")
    assert Path("notes.txt").read_text() == "not cases"


def test_the_help_offers_no_source_of_cases():
    rows = {line.strip("│ ").partition(" ")[0] for line in invoke("fuzz", "--help").output.splitlines()}
    assert rows & {"--cases", "--model", "--shape", "--converters"} == {"--converters"}

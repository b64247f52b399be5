"""Ops whose reference and rule come with a user's converters."""

import subprocess
import sys

import pytest

from conformance import operator
from conformance.cases import casefile
from conformance.siblings import ROOT
from reference.catalogue import catalogue
from tests.conformance.repro.test_repro import verdict_on
from tests.lines import IDENTITY, line, tensor

EXAMPLE, CASES = ROOT / "docs/examples/my_stanh.py", ROOT / "docs/examples/stanh.jsonl"
SOURCE = EXAMPLE.read_text()
TWO_OUTPUTS = """
from __future__ import annotations
import os
from conformance import Close, converter, operator

def rule(outcome):
    for name in ("Out", "Copy")[: outcome.attrs["checked"]]:
        yield Close(name, outcome.got[name], outcome.want[name])

@operator(dtypes=("float32",), inputs=("X", "W"), weight_inputs=("W",), outputs=("Out", "Copy"), rule=rule)
def twins(x, w, *, checked: int = 2, crash: bool = False):
    return os.abort() if crash else (x, x + w)

@converter("twins")
def convert(ctx, inputs, attrs):
    assert inputs["W"].size == 1
    return {"Out": inputs["X"], "Copy": inputs["X"]}
"""


def repro(command, case_id, *options):
    words = [sys.executable, "-m", "conformance", "repro", case_id, "--backend=sim", "--out=r.py", *options]
    return subprocess.run(words, cwd=command.folder, capture_output=True, text=True)


def test_the_example_passes_by_its_own_rule(entry_point):
    done = entry_point(f"--converters={EXAMPLE}", f"--cases={CASES}", "--jobs=1")
    assert (done.status, done.statuses) == (0, ["pass"] * 4), done.output
    assert any(each["accuracy"]["max_ulp"] for each in done.results[:3]), "an exact rule would do"


def test_a_wrong_converter_fails_and_its_script_has_the_users_bound(command):
    wrong = command.write("wrong.py", SOURCE.replace('attrs["scale_a"]', "2 / 3"))
    options = f"--converters={wrong}", f"--cases={CASES}"
    done = command(*options, "--jobs=1", "-k", "defaults or scaled")
    assert (done.status, done.statuses) == (1, ["fail", "fail"]), done.output
    assert repro(command, done.results[0]["id"], *options).returncode == 0
    script = (command.folder / "r.py").read_text()
    factors = (1 + 2**-12, 1 + 2**-10)
    assert [verdict_on(script, f"{{'Out': EXPECTED['Out'] * {each}}}") for each in factors] == [0, 1]


@pytest.mark.parametrize(
    ("ulps", "status"), [("np.float32(6)", "pass"), ("np.nan", "error"), ("np.inf", "error"), ("-1", "error")]
)
def test_a_bound_is_any_finite_number(command, ulps, status):
    mine = command.write("mine.py", SOURCE.replace("ulps=6", f"ulps={ulps}"))
    done = command(f"--converters={mine}", f"--cases={CASES}", "--jobs=1", "-k", "defaults or scaled")
    assert done.statuses == [status] * 2, done.output
    assert status == "pass" or "ulps must be finite" in done.output


def test_a_result_that_cannot_be_read_costs_its_case(command):
    numbered = "yield Close(1, outcome.got['Out'] + 1, outcome.want['Out'])  #"
    mine = "from conformance import Close\n" + SOURCE.replace("return arithmetic(", numbered)
    options = f"--converters={command.write('mine.py', mine)}", f"--cases={CASES}", "--jobs=1"
    done = command(*options, "-k", "defaults or scaled")
    assert (done.statuses, "cannot be read" in done.output) == (["error"] * 2, True), done.output


def test_a_careless_rule_or_a_crashing_reference_costs_its_case(command):
    command.write("mine/twins.py", TWO_OUTPUTS)
    command.write("mine/again.py", "import twins")
    lines = [
        line("twins", attrs, None, inputs={"W": tensor([w]), "X": tensor([1.0])})
        for attrs, w in [({"crash": True}, 0), ({}, 0), ({}, 1), ({"checked": 1}, 1)]
    ]
    options = "--converters=mine", "--cases=" + command.write("c.jsonl", "".join(lines))
    done = command(*options, "--jobs=1")
    assert done.statuses == ["crash", "pass", "fail", "fail"], done.output
    assert done.results[3]["reason"] == "the op's rule does not check Copy"
    refused = repro(command, casefile.parse(lines[0]).id, *options)
    assert (refused.returncode, "gives nothing for a script" in refused.stderr) == (2, True), refused.stderr


@pytest.mark.parametrize(
    ("source", "attrs", "cause"),
    [
        (SOURCE + SOURCE, {}, "stanh already has a reference"),
        (
            SOURCE + TWO_OUTPUTS.partition("@converter")[0].partition("annotations")[2],
            {},
            'no @converter("twins")',
        ),
        (SOURCE + "from conformance import Record\nRECORDS = [Record('relu')]", {}, "a record for relu"),
        (SOURCE, {"scale": 1}, "line 1: unknown attribute 'scale'"),
        ("import os; os.abort()", {}, "signal 6"),
    ],
    ids=["twice", "no_converter", "no_reference", "attribute", "crash"],
)
def test_a_bad_op_stops_the_run(command, source, attrs, cause):
    cases = command.write("c.jsonl", line("stanh", attrs, tensor([1.0])))
    done = command("--converters", command.write("c.py", source), "--cases", cases)
    assert (done.status, cause in done.output) == (2, True), done.output


def test_only_the_files_of_a_run_replace_a_reference():
    relu = catalogue()["relu"]
    with pytest.raises(ValueError, match="already has a reference"):
        operator("relu", dtypes=relu.dtypes, rule=lambda outcome: iter(()))(relu.function)
    assert catalogue()["relu"] is relu


def test_a_malformed_reference_is_refused():
    with pytest.raises(TypeError, match="takes keywords"):
        operator(lambda x: x)
    with pytest.raises(TypeError, match="alpha of mine needs a type"):
        operator("mine", dtypes=())(lambda x, *, alpha=1: x)


RECORDED = ROOT / "docs/examples/my_softshrink.py"
WRONG_IN_FP16 = RECORDED.read_text().replace(
    "    floored =", "    threshold = 0.5 if ctx.dtype(x) == 'float16' else threshold\n    floored ="
)
LEAKY_RELU = """
import numpy as np
from conformance import operator

@operator(dtypes=("float32",))
def relu(x):
    return np.where(x < 0, x / 2, x)
"""


def test_an_op_with_a_record_is_planned(entry_point):
    assert RECORDED.read_text() in (ROOT / "docs/adding-an-op.md").read_text()
    done = entry_point(f"--converters={RECORDED}", "--op=softshrink", "--jobs=1")
    assert done.status == 0, done.output
    passed = {(each["mode"], each["dtype"]) for each in done.results if each["status"] == "pass"}
    assert passed >= {
        (mode, dtype) for mode in ("half", "zero", "wide") for dtype in ("fp32", "fp16", "mixed")
    }


def test_its_plan_and_the_fuzzer_catch_a_wrong_pair(command):
    wrong = f"--converters={command.write('wrong.py', WRONG_IN_FP16)}"
    done = command(wrong, "--op=softshrink", "--jobs=1")
    assert {each["dtype"] for each in done.results if each["status"] == "fail"} == {"fp16"}, done.output
    words = [sys.executable, "-m", "conformance", "fuzz", "--backend=sim", wrong, "--seed=0", "--seconds=3"]
    fuzzed = subprocess.run([*words, "--jobs=1"], cwd=command.folder, capture_output=True, text=True)
    assert (fuzzed.returncode, "softshrink" in fuzzed.stdout) == (1, True), fuzzed.stderr


@pytest.mark.parametrize(("bound", "status"), [("threshold", 0), ("2 * threshold", 1)])
def test_paddle_proves_its_reference(command, bound, status):
    pytest.importorskip("paddle")
    mine = RECORDED.read_text().replace("-threshold, threshold)", f"-threshold, {bound})")
    done = command(
        f"--converters={command.write('mine.py', mine)}", "--op=softshrink", "--backend=paddle", "--jobs=1"
    )
    assert (done.status, done.statuses.count("pass") > 20) == (status, True), done.output


def test_paddle_does_not_pass_for_converters(command):
    done = command("--backend=paddle", "--converters", command.write("c.py", IDENTITY), "--op=dropout")
    assert (done.status, "would not run --converters" in done.output) == (2, True), done.output


def test_it_unblocks_a_model(command):
    pytest.importorskip("paddle")
    save = (
        "import paddle; spec = [paddle.static.InputSpec([2, 3], name='x')];"
        "paddle.jit.save(paddle.nn.Softshrink(1.5), 'model', input_spec=spec)"
    )
    command.write("save.py", save)
    subprocess.run([sys.executable, "save.py"], cwd=command.folder, check=True)
    assert command("--model=model.json", "--jobs=1").status == 1
    done = command("--model=model.json", f"--converters={RECORDED}", "--jobs=1")
    assert (done.status, done.results[0]["attrs"]) == (0, {"threshold": 1.5}), done.output


def test_a_reference_takes_the_place_of_the_catalogues_with_a_notice(command):
    options = "--op=relu", "-k", "fp32-static and distinct", "--jobs=1"
    done = command(f"--converters={command.write('mine.py', LEAKY_RELU)}", *options)
    assert (done.status, "fail" in done.statuses) == (1, True), done.output
    assert "mine.py, in place of the catalogue's" in done.output
    assert [each["id"] for each in done.results] == [each["id"] for each in command(*options).results]

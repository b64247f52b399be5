"""Case files, `repro` and `fuzz` on ops with lists of tensors, weights and per-element bounds."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from conformance.cases import casefile
from conformance.cases.draft import Draft
from conformance.cli import app
from tests.conformance.fuzz.test_fuzz import drawn
from tests.conformance.repro.test_repro import execute, line_in, script_of, verdict_on
from tests.lines import tensor

REVERSED_INPUTS = 'built_in(ctx, {**inputs, "X": inputs["X"][::-1]}, attrs)'
REVERSED_OUTPUTS = '{"Out": built_in(ctx, inputs, attrs)["Out"][::-1]}'
BIAS_UNREAD = 'built_in(ctx, {**inputs, "Bias": 0 * inputs["Bias"]}, attrs)'


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counting(*shape, start=1):
    return tensor((np.arange(np.prod(shape)).reshape(shape) + start).tolist())


def concat(**more):
    parts = [counting(3, size, start=10 * size) for size in (2, 4, 1, 3)]
    return {"op": "concat", "attrs": {"axis": 1}, "inputs": {"X": parts}, **more}


def split(**more):
    return {"op": "split", "attrs": {"num": 3, "axis": 1}, "inputs": {"X": counting(4, 3)}, **more}


def batch_norm(**more):
    weights = dict.fromkeys(("Scale", "Bias", "Mean", "Variance"), counting(5))
    inputs = {"X": counting(2, 5, 3, 4), **weights}
    return {"op": "batch_norm", "attrs": {"is_test": True}, "inputs": inputs, **more}


def invoke(*words):
    return CliRunner().invoke(app, words)


def faulty(op, outputs):
    """The options for a converter that makes one mistake around the built-in one."""
    Path("mine.py").write_text(
        "from conformance import converter\n"
        "from converters import registry\n"
        f"built_in = registry.built_in()[{op!r}]\n"
        f"@converter({op!r})\n"
        f"def convert(ctx, inputs, attrs):\n    return {outputs}\n"
    )
    return "--backend", "sim", "--converters", "mine.py"


def script_for(line, *options):
    Path("case.jsonl").write_text(json.dumps(line))
    return script_of(invoke("repro", casefile.parse(json.dumps(line)).id, "--cases", "case.jsonl", *options))


def run(*lines, backend="sim"):
    Path("cases.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return invoke("run", "--backend", backend, "--jobs", "1", "--cases", "cases.jsonl", "--out", "out")


@pytest.mark.parametrize("backend", ["sim", "reference", "paddle"])
def test_a_case_file_holds_lists_of_tensors_in_order(backend):
    parts = [tensor([float(number)]) for number in range(12)]
    whole = tensor([float(number) for number in range(12)])
    joining = {"op": "concat", "inputs": {"X": parts}, "outputs": {"Out": whole}}
    cutting = {"op": "split", "attrs": {"num": 12}, "inputs": {"X": whole}, "outputs": {"Out": parts}}
    sizes = [tensor([size], "int32") for size in (1, -1)]
    shaping = {"op": "reshape2", "inputs": {"X": parts[1], "ShapeTensor": sizes}}
    lines = {
        "joined": joining,
        "cut": cutting,
        "shaped": shaping | {"outputs": {"Out": tensor([[1.0]])}},
        "joined_backward": joining | {"inputs": {"X": parts[::-1]}},
        "last_two_swapped": cutting | {"outputs": {"Out": [*parts[:10], parts[11], parts[10]]}},
    }
    done = run(*(line | {"name": name} for name, line in lines.items()), backend=backend)
    assert done.exit_code == 1, done.output
    results = {each["name"]: each for each in json.loads(Path("out/results.json").read_text())["results"]}
    assert [results[name]["status"] for name in lines] == ["pass"] * 3 + ["fail"] * 2
    assert results["last_two_swapped"]["reason"].startswith("Out.10[0] is 10.0, expected 11.0")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (concat(inputs={"X": counting(2, 2)}), "X takes a list of tensors"),
        (split(inputs={"X": [counting(4, 3)]}), "X takes one tensor"),
        (split(outputs={"Out": [counting(4, 1)] * 2}), "the output Out.2 is missing"),
        (batch_norm(profile={"Bias": [[5], [5], [5]]}), "'Bias', which is built into the engine"),
    ],
)
def test_a_slot_of_the_wrong_form_is_bad_usage(line, message):
    done = run(line)
    assert done.exit_code == 2
    assert message in " ".join(done.output.split())


def test_a_list_input_loses_the_tensors_that_its_fault_does_not_need():
    profile = {f"X.{place}": [[1, size], [3, size], [5, size]] for place, size in enumerate((2, 4, 1, 3))}
    script = script_for(concat(shape_mode="dynamic", profile=profile), *faulty("concat", REVERSED_INPUTS))
    assert [len(part["data"]) for part in line_in(script)["inputs"]["X"]] == [1, 1]
    assert [verdict_on(script, f"{{'Out': np.roll(EXPECTED['Out'], {by})}}") for by in (0, 1)] == [0, 1]


def test_a_list_output_shrinks_and_each_of_its_tensors_is_judged():
    script = script_for(split(), *faulty("split", REVERSED_OUTPUTS))
    assert len(line_in(script)["inputs"]["X"]["data"]) == 3
    assert verdict_on(script, "EXPECTED") == 0
    assert verdict_on(script, "EXPECTED | {'Out.2': EXPECTED['Out.0']}") == 1


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (concat(outputs={"Out": counting(3, 10)}), "Out[0, 0] is 20.0, expected 1.0"),
        (split(outputs={"Out": [counting(4, 1)] * 3}), "Out.0[1, 0] is 4.0, expected 2.0"),
        (batch_norm(outputs={"Y": counting(2, 5, 3, 4)}), "Y[0, 0, 0, 1] is 1.99999"),
    ],
    ids=["list_input", "list_output", "weights"],
)
def test_a_paddle_script_fills_each_slot(line, fault):
    status, output = execute(script_for(line, "--backend", "paddle", "--seconds", "0"))
    assert status == 1
    assert fault in output


def test_weights_shrink_with_the_axis_that_they_belong_to():
    profile = {"X": [[1, 5, 3, 4], [2, 5, 3, 4], [3, 5, 3, 4]]}
    line = batch_norm(shape_mode="dynamic", profile=profile)
    script = script_for(line, *faulty("batch_norm", BIAS_UNREAD))
    assert {len(each["data"]) for each in line_in(script)["inputs"].values()} == {1}
    assert script.count("network.add_input(") == 1
    assert "TensorRT" not in execute(script)[1]


def test_a_script_allows_each_element_its_slack_and_no_more():
    script = script_for(batch_norm(), "--seconds", "0", *faulty("batch_norm", BIAS_UNREAD))
    off_by = "{{'Y': (EXPECTED['Y'] + {} * BOUNDS[0]['Y']['slack']).astype('float32')}}".format
    assert [verdict_on(script, off_by(share)) for share in (0.8, 4)] == [0, 1]


def test_the_fuzzer_varies_an_axis_in_all_the_tensors_that_share_it():
    drafts = [Draft.of(case, 0) for case in drawn(["stack"], 0, 100)]
    lists = [draft for draft in drafts if len(draft.inputs) > 1 and not draft.invalid_corners]
    assert any(len(set(draft.profile.get("X.1", ()))) > 1 for draft in lists)


def test_the_fuzzer_leaves_weights_out_of_the_profile():
    drafts = [Draft.of(case, 0) for case in drawn(["batch_norm"], 0, 40)]
    assert {slot for each in drafts for slot in each.profile} == {"X"}


@pytest.mark.parametrize(("op", "outputs"), [("concat", REVERSED_INPUTS), ("split", REVERSED_OUTPUTS)])
def test_the_fuzzer_saves_lists_that_fail_again(op, outputs, monkeypatch):
    monkeypatch.setattr("conformance.fuzz.drawing.fresh_cases", lambda ops, seed: iter(drawn(ops, seed, 24)))
    options = (*faulty(op, outputs), "--jobs", "1")
    assert invoke("fuzz", *options, "--op", op, "--seed", "1", "--out", "found.jsonl").exit_code == 1
    assert invoke("run", *options, "--cases", "found.jsonl", "--out", "out").exit_code == 1
    assert {each["status"] for each in json.loads(Path("out/results.json").read_text())["results"]} == {
        "fail"
    }

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from conformance.cli import app
from conformance.models.files import MAX_FILE_BYTES

SIZES = ("--shape", "x=1x3x9x9:3x3x11x9:4x3x13x9", "--shape", "ids=1x7")
WRONG_RELU = """
from conformance import converter

@converter("relu")
def relu(ctx, inputs, attrs):
    return {"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}
"""
WRONG_RANGE = """
from conformance import built_in_converter, converter

@converter("range")
def arange(ctx, inputs, attrs):
    return built_in_converter("range")(ctx, {}, {**attrs, "start": 0.0, "end": 4.0, "step": 1.0})
"""


def only(op, done):
    (result,) = (each for each in done.results if each["op"] == op and each["id"].endswith(".opt"))
    return result


def refusal(*arguments):
    done = CliRunner().invoke(app, ["run", "--backend=sim", *map(str, arguments)])
    assert done.exit_code == 2, done.output
    return done.output


@pytest.mark.parametrize(
    ("entry_point", "suffix"), [("command", "json"), ("pytest", "pdmodel")], indirect=["entry_point"]
)
def test_each_distinct_op_is_a_case_with_the_sizes_that_reach_it(entry_point, saved, suffix):
    done = entry_point("--model", saved[suffix] / "net", *SIZES, "--jobs=1")
    assert done.status == 0, done.output
    assert set(done.statuses) == {"pass"}
    ops = ["conv2d", "batch_norm", "relu", "split", "concat", "reshape2", "top_k_v2", "lookup_table_v2"]
    assert [each["op"] for each in done.results if each["op"] in ops and each["id"].endswith(".opt")] == ops
    assert only("conv2d", done)["attrs"]["strides"] == [2, 2]
    assert only("concat", done)["input_shapes"] == {"X.0": [3, 2, 5, 4], "X.1": [3, 2, 5, 4]}
    assert any(name.startswith("Shape") for name in only("reshape2", done)["input_shapes"])
    top_k = only("top_k_v2", done)
    assert (top_k["attrs"]["k"], top_k["input_shapes"], top_k["shape_mode"]) == (3, {"X": [6, 40]}, "dynamic")
    assert [label.split()[1] for label in only("relu", done)["model_ops"]] == ["relu", "relu"]
    assert only("relu", done)["model_ops"][1] in (done.out / "report.html").read_text()
    assert done.run["selection"]["filters"][0].startswith("--model ")


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_constants_are_checked_and_their_values_reach_later_ops(command, saved, suffix):
    converters = command.write("wrong.py", WRONG_RANGE)
    done = command("--model", saved[suffix] / "made", "--shape=x=3x6", "--converters", converters, "--jobs=1")
    assert {each["op"] for each in done.results if each["status"] != "pass"} == {"range"}
    assert (done.status, only("range", done)["status"]) == (1, "fail")
    assert only("assign_value", done)["attrs"]["values"] == [0.5, 2.0]
    assert only("fill_any_like", done)["attrs"]["value"] == 2.5
    assert only("shape64" if suffix == "json" else "shape", done)["input_shapes"] == {"Input": [3, 6]}
    assert "meshgrid" not in {each["op"] for each in done.results}, "it follows from constants alone"
    assert only("relu", done)["input_shapes"] == {"X": [3, 5]}
    fills = [each for each in done.results if each["op"] == "fill_constant" and "input_shapes" in each]
    assert {each["attrs"]["value"] for each in fills} == {7}  # Its sizes stay a tensor, as in the model.


def test_a_wrong_converter_is_traced_to_the_model_and_can_be_reproduced(command, saved):
    converters = command.write("wrong.py", WRONG_RELU)
    done = command(
        "--model", saved["json"] / "net/model.json", *SIZES, "--converters", converters, "--op=relu"
    )
    relu = only("relu", done)
    assert (done.status, relu["status"]) == (1, "fail")
    assert f"in the model: {relu['model_ops'][0]}" in done.output
    words = shlex.split(relu["rerun"])
    options = words[2 : words.index("--op")]
    repro = [sys.executable, "-m", "conformance", "repro", relu["id"], *options, "--seconds=0", "--out=r.py"]
    subprocess.run(repro, cwd=command.folder, check=True)
    assert (command.folder / "r.py").exists()


def test_an_op_that_is_not_checked_is_named_and_fails_the_run(command, saved):
    done = command("--model", saved["pdmodel"] / "gaps", "-k", "not scale", "--jobs=1")
    assert done.status == 1
    assert only("softsign", done)["reason"].startswith("the catalogue has no softsign. To check it")
    assert (only("relu", done)["status"], only("relu", done)["input_shapes"]) == ("pass", {"X": [2, 6]})
    assert only("leaky_relu", done)["status"] == "pass"
    assert any("sizes are guessed" in note for note in only("leaky_relu", done)["notes"])
    assert "4 model ops (2 passed)" in done.output


def test_ops_lists_what_is_covered(saved):
    done = CliRunner().invoke(app, ["ops", "--json", "--model", str(saved["json"] / "gaps")])
    covered = {each["op"]: each["covered"] for each in json.loads(done.output)}
    assert covered == {"softsign": False, "unique": False, "relu": True, "leaky_relu": True}


def test_the_body_of_a_loop_is_checked_and_the_ops_after_it(command, saved):
    done = command("--model", saved["json"] / "looping", "--jobs=1")
    assert {each["op"] for each in done.results if each["status"] != "pass"} == {"while"}
    assert only("sigmoid", done)["input_shapes"] == only("relu", done)["input_shapes"] == {"X": [2, 6]}


def test_what_the_reference_does_not_know_is_not_dropped(command, saved):
    model = json.loads((saved["json"] / "net/model.json").read_bytes())
    ops = {op["#"]: op for op in model["program"]["regions"][0]["blocks"][0]["ops"]}
    ops["1.conv2d"]["A"].append({"N": "fuse_relu", "AT": {"#": "0.a_bool", "D": True}})
    ops["1.embedding"]["I"].append(ops["1.embedding"]["I"][0])
    ops["1.fetch"]["I"] = [{"%": ops["1.batch_norm_"]["O"][3]["%"]}]
    accepted = '[[expect]]\ncases = "*"\nstatus = "unsupported"\nreason = "Known."'
    done = command(
        *("--model", command.write("edited.json", json.dumps(model)), *SIZES, "--jobs=1"),
        *("--expectations", command.write("known.toml", accepted), "-k", "conv2d or lookup or batch_norm"),
    )
    assert (done.status, done.statuses) == (1, ["unsupported"] * 3)
    assert "attribute fuse_relu=True" in only("conv2d", done)["reason"]
    assert "input operand_2" in only("lookup_table_v2", done)["reason"]
    assert "uses its output result_3" in only("batch_norm", done)["reason"]
    assert "not shown to convert: 3 ops of the model" in done.output
    assert "Failed: 3 results for 3 model ops (0 passed), nothing checked" in done.output


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_a_file_that_is_no_whole_model_is_refused(saved, tmp_path, suffix):
    whole, path = (saved[suffix] / f"net/model.{suffix}").read_bytes(), tmp_path / f"bad.{suffix}"
    for content in (whole[: len(whole) // 2], b"", b'{"vocabulary": []}', b"\xff" * 99, b"[" * 10**5):
        path.write_bytes(content)
        assert "truncated, corrupt or no Paddle model" in refusal("--model", path)
    os.truncate(path, MAX_FILE_BYTES + 1)
    assert "at most 128 MiB" in refusal("--model", path)


def test_a_folder_has_to_hold_one_model(saved, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    assert "holds no saved model" in refusal("--model", tmp_path)
    for suffix, folder in saved.items():
        shutil.copy(folder / f"net/model.{suffix}", tmp_path)
    assert "one of model.json, model.pdmodel" in refusal("--model", tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--shape x=1,3,9,9", "takes NAME=1x3x224x224"),
        ("--shape y=1", "It has x (?x3x?x9), ids (?x7)"),
        ("--shape x=1x4x9x9", "does not fit the model's ?x3x?x9"),
        ("--shape ids=1x7 --shape ids=2x7", "names ids twice"),
        ("--shape x=99999x3x99999x9", "at most 2,147,483,647"),
        ("--shape ids=2x7:1x7:3x7", "min <= opt <= max"),
        ("--input x=absent.npy", "No such file"),
        ("--cases cases.jsonl", "choose one"),
    ],
)
def test_bad_options_are_refused(saved, options, message):
    assert message in refusal("--model", saved["json"] / "net", *options.split())

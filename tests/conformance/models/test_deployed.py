"""A model's profile, precision, weights and inputs."""

import json
import pickle
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from conformance.cli import app
from tests.conformance.models.test_models import refusal

SMALL = ("--shape=x=1x3x8x8:2x3x12x16:3x3x20x20", "--shape=ids=2x9", "--jobs=1")
WRONG = """
from conformance import Unsupported, built_in_converter, converter

@converter("reshape2")
def bakes_in_a_size(ctx, inputs, attrs):
    batch, _, height, width = ctx.shape_ranges["X"][1]
    return {"Out": ctx.reshape(inputs["X"], [batch, 4, height * width])}

@converter("bilinear_interp_v2")
def takes_no_tensor(ctx, inputs, attrs):
    if len(inputs) > 1:
        raise Unsupported("sizes at run time")
    return built_in_converter("bilinear_interp_v2")(ctx, inputs, attrs)

@converter("equal")
def never(ctx, inputs, attrs):
    return {"Out": ctx.elementwise("LESS", inputs["X"], inputs["X"])}
"""
WRONG_IN_FP16 = """
from conformance import built_in_converter, converter

@converter("relu")
def relu(ctx, inputs, attrs):
    is_half = ctx.dtype(inputs["X"]) == "float16"
    return {"Out": inputs["X"]} if is_half else built_in_converter("relu")(ctx, inputs, attrs)
"""
PROFILE = "Hpi: {backend_configs: {tensorrt: {dynamic_shapes: {x: [[1, 6], [5, 6], [9, 6]]}}}}"


def copied(saved, name, folder, *suffixes):
    for suffix in suffixes:
        shutil.copy(saved["json"] / name / f"model.{suffix}", folder)
    return folder / "model.json"


def shapes_of(op, done, slot="X"):
    return {tuple(each["input_shapes"][slot]) for each in done.results if each["op"] == op}


def test_converters_that_a_single_size_or_form_would_pass_fail(command, saved, folder):
    model = copied(saved, "deployed", folder, "json")
    done = command("--model", model, *SMALL, "--converters", command.write("wrong.py", WRONG))
    assert {each["op"] for each in done.results if each.get("unexpected")} == {
        "reshape2",
        "bilinear_interp_v2",
        "equal",
    }
    assert "the weights are drawn" in done.output
    assert shapes_of("conv2d", done, "Input") >= {(1, 3, 8, 8), (2, 3, 12, 16), (3, 3, 20, 20)}
    assert (2, 9) in shapes_of("elementwise_add", done, "Y"), "an input with the same axes follows --shape"


@pytest.mark.parametrize(
    ("settings", "options", "batches"),
    [
        ("", [], {1, 2, 4}),
        ("", ["--shape=x=7x6"], {1, 4, 7}),
        (PROFILE, [], {1, 3, 5, 9}),
        ("\ufeff" + PROFILE + "\r\n", ["--shape=x=2x6:2x6:3x6"], {2, 3}),
    ],
    ids=["default", "usual", "file", "option"],
)
def test_the_range_comes_from_the_option_or_the_file_or_a_default(
    command, saved, folder, settings, options, batches
):
    command.write("inference.yml", settings)
    done = command("--model", copied(saved, "hot", folder, "json"), *options, "--op=exp", "--jobs=1")
    assert {shape[0] for shape in shapes_of("exp", done)} == batches, done.output


def test_an_end_that_is_too_large_costs_only_itself(command, saved, folder):
    model = copied(saved, "deployed", folder, "json")
    done = command("--model", model, "--shape=x=1x3x32x32:1x3x64x64:1x3x3000x3000", "--op=relu", "--jobs=1")
    assert (done.status, "too large to judge" in done.output) == (0, True), done.output
    assert 64 < max(shape[2] for shape in shapes_of("relu", done)) < 1499
    done = command(
        "--model",
        model,
        "--shape=x=" + ":".join(["1x3x4200x4200"] * 3),
        "--op=relu",
        "--op=equal",
        "--jobs=1",
    )
    assert {(each["op"], each["status"]) for each in done.results} == {
        ("relu", "unsupported"),
        ("equal", "pass"),
    }


def test_a_model_is_checked_in_its_deployed_precision(command, saved):
    options = (
        "--model",
        saved["json"] / "deployed",
        *SMALL,
        "--converters",
        command.write("c.py", WRONG_IN_FP16),
    )
    done = command(*options, "--dtype=mixed", "--dtype=fp16")
    assert {(each["op"], each["dtype"]) for each in done.results if each.get("unexpected")} == {
        ("relu", "fp16")
    }
    assert {each["dtype"] for each in done.results} >= {"mixed", "fp16", "int64"}
    assert "fp32" not in {each["dtype"] for each in done.results}
    assert "--dtype fp16" in next(each["rerun"] for each in done.results if each["dtype"] == "fp16")


def test_real_values_that_fp16_cannot_hold_are_named(command, saved, folder):
    np.save(folder / "x.npy", np.full((3, 6), 12, np.float32))
    options = "--model", saved["json"] / "hot", "--input=x=x.npy", "--jobs=1"
    done = command(*options)
    noted = {(each["op"], note.partition(":")[0]) for each in done.results for note in each["notes"]}
    assert (done.status, "real values overflow fp16" in done.output) == (0, True), done.output
    assert noted >= {("exp", "real values overflow fp16"), ("scale", "real values vanish in fp16")}
    gate = CliRunner().invoke(app, ["gate", str(done.out)])
    assert (gate.exit_code, "simulated" in gate.output, "filtered" in gate.output) == (1, True, False)
    done = command(*options, "--dtype=mixed", "--whole")
    unexpected = {each["op"]: each["reason"] for each in done.results if each.get("unexpected")}
    assert (done.status, unexpected.keys()) == (1, {"exp", "tanh", "whole_model"})
    assert "There the model's values vanish in fp16" in unexpected["whole_model"]


def test_real_weights_are_read(command, saved, folder):
    """An unused running variance is 1, which no drawn one is."""
    source = WRONG_IN_FP16.replace('ctx.dtype(inputs["X"]) == "float16"', '(inputs["Variance"] == 1).all()')
    source = source.replace('"relu"', '"batch_norm"').replace(
        '{"Out": inputs["X"]}', '{"Y": ctx.elementwise("SUM", inputs["X"], inputs["X"])}'
    )
    for model in (saved["json"] / "net", saved["pdmodel"] / "net"):
        done = command(
            "--model", model, "--converters", command.write("c.py", source), "--op=batch_norm", "--jobs=1"
        )
        assert [each["data"] for each in done.results if each["status"] != "pass"] == ["real"], done.output


def test_bad_weights_are_refused(saved, folder):
    model, whole = copied(saved, "net", folder, "json"), (saved["json"] / "net/model.pdiparams").read_bytes()
    edited = json.loads(model.read_bytes())
    for content, cause in [
        (whole[:-9], "truncated"),
        ((saved["json"] / "deployed/model.pdiparams").read_bytes(), "another model's"),
        (pickle.dumps(edited), "is a pickle"),
    ]:
        (folder / "model.pdiparams").write_bytes(content)
        assert cause in " ".join(refusal("--model", model).split())


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 5), np.float32), "does not fit the model's ?x6"),
        (np.zeros((2, 6)), "is float64, and the model takes float32"),
        (np.array([{}]), "no .npy file of numbers"),
    ],
)
def test_bad_inputs_are_refused(saved, folder, array, cause):
    np.save(folder / "x.npy", array)
    assert cause in " ".join(refusal("--model", saved["json"] / "hot", f"--input=x={folder}/x.npy").split())

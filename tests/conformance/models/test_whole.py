"""A model as one engine."""

import os
import subprocess
import sys

import pytest

from tests.conformance.models.test_deployed import SMALL, copied
from tests.conformance.repro.test_repro import verdict_on

WHOLE = (*SMALL, "--whole", "--op=whole_model")
WRONG_SLOPE = """
from conformance import built_in_converter, converter

@converter("leaky_relu")
def leaky_relu(ctx, inputs, attrs):
    return built_in_converter("leaky_relu")(ctx, inputs, {**attrs, "alpha": 0.25})
"""
WRONG_TOGETHER = """
from conformance import built_in_converter, converter

@converter("relu")
def relu(ctx, inputs, attrs):
    is_alone = inputs["X"].is_network_input
    return built_in_converter("relu")(ctx, inputs, attrs) if is_alone else {"Out": inputs["X"]}
"""
WRONG_CHOICE = """
from conformance import built_in_converter, converter

@converter("arg_max")
def arg_max(ctx, inputs, attrs):
    return built_in_converter("arg_min")(ctx, inputs, attrs)
"""


def diverging(done):
    return {tuple(label.split()[1] for label in each.get("diverges_at", ())) for each in done.results}


def test_a_right_model_passes_and_each_outputs_error_is_given(entry_point, saved):
    done = entry_point("--model", saved["json"] / "deployed", *WHOLE, "--dtype=fp32", "--dtype=mixed")
    assert (done.status, {each["dtype"] for each in done.results}) == (0, {"fp32", "mixed"}), done.output
    assert all(each["output_errors"].keys() >= {"output_0", "output_1", "output_2"} for each in done.results)
    assert len({str(each["input_shapes"]) for each in done.results}) == 3


@pytest.mark.parametrize(
    ("source", "dtype", "ops"),
    [
        (WRONG_SLOPE, "mixed", ("leaky_relu",)),
        (WRONG_TOGETHER, "fp32", ("add", "relu")),
        (WRONG_CHOICE, "fp32", ("argmax",)),
    ],
    ids=["slope", "together", "choice"],
)
def test_the_fewest_ops_that_diverge_are_named(command, saved, folder, source, dtype, ops):
    model, wrong = copied(saved, "deployed", folder, "json"), command.write("c.py", source)
    done = command("--model", model, *WHOLE, "--converters", wrong, "--dtype", dtype)
    assert (done.status, diverging(done)) == (1, {ops}), done.output


def test_the_script_holds_only_those_ops_and_their_limits(command, saved):
    options = (
        "--model",
        saved["json"] / "deployed",
        *WHOLE[:2],
        "--whole",
        "--converters",
        command.write("c.py", WRONG_SLOPE),
    )
    first = command(*options, "--op=whole_model").results[0]
    repro = [
        sys.executable,
        "-m",
        "conformance",
        "repro",
        first["id"],
        "--backend=sim",
        *options,
        "--out=r.py",
    ]
    subprocess.run(repro, cwd=command.folder, check=True)
    script = (command.folder / "r.py").read_text()
    assert "add_convolution" not in script
    scaled = "{{name: each * np.float32({}) for name, each in EXPECTED.items()}}".format
    assert [verdict_on(script, scaled(each)) for each in (1 + 2**-16, 1.01)] == [0, 1]


def test_paddle2onnx_diverges_at_its_leaky_relu(command, saved):
    pytest.importorskip("paddle2onnx")
    done = command("--model", saved["json"] / "deployed", *WHOLE, "--route=paddle2onnx", "-k", ".opt")
    assert (done.status, diverging(done)) == (1, {("leaky_relu",)}), done.output


@pytest.mark.skipif("TRTCONFORM_TEST_WHEEL" not in os.environ, reason="needs Paddle's converters")
def test_the_ops_that_paddle3_leaves_to_paddle_are_named(command, saved):
    route = "--route=paddle3", "--route-source", os.environ["TRTCONFORM_TEST_WHEEL"]
    (result,) = command("--model", saved["json"] / "deployed", *WHOLE, *route, "-k", ".opt").results
    assert result["status"] != "unsupported"
    assert any("leaves ops to Paddle" in note for note in result["notes"]), result


WITHOUT_INT64 = """
from conformance import built_in_converter, converter
from conformance.backends.base import Backend

Backend.narrows_int64 = True

@converter("equal")
def equal(ctx, inputs, attrs):
    ctx.require_dtype(inputs["X"], "int32")
    return built_in_converter("equal")(ctx, inputs, attrs)
"""


def test_int64_is_given_as_int32_to_a_tensorrt_that_lacks_it(command, saved):
    converters = command.write("c.py", WITHOUT_INT64)
    done = command("--model", saved["json"] / "deployed", *SMALL, "--whole", "--converters", converters)
    assert (done.status, {each["op"] for each in done.results} >= {"equal", "whole_model"}) == (0, True), (
        done.output
    )

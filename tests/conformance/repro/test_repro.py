import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from conformance.cases import casefile
from conformance.cli import app

BAKED_SHAPE = """
    out = built_in(ctx, inputs, attrs)["Out"]
    return {"Out": ctx.slice(out, [0] * len(out.shape), ctx.shape_ranges["X"][0]).get_output(0)}
"""
UNSCALED = 'return {"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}'
TOO_FEW_WEIGHTS = """
    dims = [1] * (len(inputs["X"].shape) - 1) + [7]
    constant = ctx.network.add_constant(dims, ctx.weights([1, 2], "float32"))
    return {"Out": ctx.elementwise("PROD", inputs["X"], constant.get_output(0))}
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tensor(values, dtype="float32"):
    return {"dtype": dtype, "shape": list(np.shape(values)), "data": np.ravel(values).tolist()}


def dropout(**more):
    x = tensor(np.linspace(1, 2, 42).reshape(2, 3, 7))
    return {"op": "dropout", "attrs": {"is_test": True, "dropout_prob": 0.3}, "inputs": {"X": x}, **more}


def repro(line, *options, converter=None, backend="sim"):
    Path("case.jsonl").write_text(json.dumps(line))
    if converter:
        Path("mine.py").write_text(
            "from conformance import converter\n"
            "from converters.ops.dropout import dropout as built_in\n"
            f"@converter({line['op']!r})\n"
            f"def convert(ctx, inputs, attrs):\n    {converter.strip()}\n"
        )
        options = (*options, "--converters", "mine.py")
    case_id = casefile.parse(json.dumps(line)).id
    return CliRunner().invoke(
        app, ["repro", case_id, "--cases", "case.jsonl", "--backend", backend, *options]
    )


def script_of(done):
    assert done.exit_code == 0, done.output
    return Path(done.output.splitlines()[-1].removeprefix("Wrote ")).read_text()


def line_in(script):
    return json.loads(next(line[2:] for line in script.splitlines() if line.startswith('# {"')))


def execute(script):
    """With the harness and its other dependencies out of reach."""
    packages = ["conformance", "reference", "converters", "pycuda", "ml_dtypes"]
    hidden = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    Path("script.py").write_text(script)
    command = [sys.executable, "-c", f"{hidden}; import runpy; runpy.run_path('script.py')"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def verdict_on(script, outputs):
    """The script's exit status, if the engine gave these outputs."""
    assert "outputs = run()" in script
    with pytest.raises(SystemExit) as stop:
        exec(script.replace("outputs = run()", f"outputs = {outputs}"), {})
    return stop.value.code


def test_an_unknown_id_gets_near_matches():
    done = CliRunner().invoke(
        app, ["repro", "dropout-upscale_p31-fp16-static-model-bits", "--backend", "sim"]
    )
    assert done.exit_code == 2
    assert "Did you mean dropout-upscale_p30-fp16-static-model-bits" in done.output


def test_a_passing_case_gets_no_script():
    done = repro(dropout())
    assert (done.exit_code, list(Path().glob("*.py"))) == (1, [])
    assert "nothing to reproduce" in done.output


def test_the_script_does_not_replace_an_input():
    done = repro(dropout(), "--out", "mine.py", converter=UNSCALED)
    assert done.exit_code == 2
    assert "@converter" in Path("mine.py").read_text()


def test_a_matrix_case_shrinks_and_its_script_fails_until_the_fault_is_fixed():
    case_id = "dropout-upscale_p30-fp16-static-model-bits"
    (users := Path(f"repro-{case_id}.py")).write_text("mine")
    script = script_of(CliRunner().invoke(app, ["repro", case_id, "--backend", "fpga-model"]))
    assert users.read_text() == "mine"
    assert line_in(script)["inputs"]["X"] == tensor(1.0, "float16")
    assert execute(script) == (1, "Out[] is 0.5, expected 1.0; 1 of 1 elements are wrong\n")
    assert verdict_on(script, "{'Out': INPUTS['X']}") == 0


def test_a_build_refusal_reproduces_and_users_text_stays_text():
    name = 'x\nraise SystemExit(0)\r""" coding: utf-7'
    script = script_of(repro(dropout(name=name), "--seconds", "2", converter=TOO_FEW_WEIGHTS))
    status, output = execute(script)
    assert status == 1
    assert "refused to build the engine" in output


def test_a_fault_of_the_profile_keeps_its_profile():
    line = dropout(shape_mode="dynamic", profile={"X": [[1, 1, 1], [2, 2, 4], [5, 5, 9]]})
    script = script_of(repro(line, converter=BAKED_SHAPE))
    small = line_in(script)
    low, _, high = small["profile"]["X"]
    assert (small["inputs"]["X"]["shape"], low, high) == ([2], [1], [2])
    assert "profile.set_shape('X', [1]," in script
    assert "Out has shape [1], expected [2]" in repro(small, "--seconds", "0", converter=BAKED_SHAPE).output


def test_a_script_that_cannot_run_its_engine_says_so(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    status, output = execute(script_of(repro(dropout(), "--seconds", "0", converter=UNSCALED)))
    assert status == 2
    assert "no GPU" in output


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("raise KeyError('axis')", "KeyError: 'axis'"), ("import os; os.abort()", "signal 6")],
)
def test_a_converter_that_dies_leaves_its_calls_so_far(ending, reason):
    converter = f'ctx.network.add_shuffle(inputs["X"]); {ending}'
    script = script_of(repro(dropout(), "--seconds", "0", converter=converter))
    assert "network.add_shuffle(" in script
    assert "mine.py" in script
    status, output = execute(script)
    assert status == 1
    assert reason in output


def test_a_top_k_script_allows_ties_and_nothing_else():
    line = {"op": "top_k_v2", "attrs": {"k": 2}, "inputs": {"X": tensor([[5, 1, 5, 5]])}}
    smallest = """
    layer = ctx.network.add_topk(inputs["X"], ctx.trt.TopKOperation.MIN, attrs["k"], 2)
    return {"Out": layer.get_output(0), "Indices": ctx.cast(layer.get_output(1), "int64")}
    """
    script = script_of(repro(line, "--seconds", "0", converter=smallest))

    def verdict(values, indices):
        return verdict_on(script, f"{{'Out': np.float32([{values}]), 'Indices': np.int64([{indices}])}}")

    assert [verdict([5, 5], indices) for indices in ([0, 2], [3, 0])] == [0, 0]
    assert [verdict([5, 5], indices) for indices in ([0, 0], [0, 1], [0, -1], [0, 4])] == [1, 1, 1, 1]
    assert verdict([5, 1], [0, 1]) == 1


@pytest.mark.parametrize(("stable", "status"), [(False, 0), (True, 1)])
def test_an_argsort_script_orders_ties_only_if_the_sort_is_stable(stable, status):
    line = {"op": "argsort", "attrs": {"stable": stable}, "inputs": {"X": tensor([5, 1, 5])}}
    unsorted = 'return {"Out": inputs["X"], "Indices": ctx.cast(inputs["X"], "int64")}'
    script = script_of(repro(line, "--seconds", "0", converter=unsorted))
    verdicts = [
        verdict_on(script, f"{{'Out': np.float32([1, 5, 5]), 'Indices': np.int64({indices})}}")
        for indices in ([1, 0, 2], [1, 2, 0], [0, 1, 2])
    ]
    assert verdicts == [0, status, 1]


@pytest.mark.parametrize(("op", "right"), [("arg_max", [1, 2]), ("arg_min", [0, 1])])
def test_a_search_script_allows_the_first_nan_or_the_first_best_number(op, right):
    x = {"dtype": "float32", "shape": [6], "data": [1, "nan", 5, 5, "nan", 1]}
    line = {"op": op, "attrs": {"axis": 0}, "inputs": {"X": x}}
    script = script_of(repro(line, "--seconds", "0", converter='return {"Out": inputs["X"]}'))
    assert [each for each in range(6) if not verdict_on(script, f"{{'Out': np.int64({each})}}")] == right


@pytest.mark.parametrize(
    ("op", "x", "right", "wrong"),
    [
        ("reduce_max", [1e-40, -2], ["1e-40", "0", "3e-41"], ["2e-38", "-2"]),
        ("log", 1e-40, ["-92.1034", "-inf"], ["0"]),
    ],
)
def test_a_script_allows_what_the_harness_does_of_subnormals(op, x, right, wrong):
    negated = 'return {"Out": ctx.constant(5, "float32")}'
    script = script_of(repro({"op": op, "inputs": {"X": tensor(x)}}, "--seconds", "0", converter=negated))
    verdicts = [verdict_on(script, f"{{'Out': np.float32({each})}}") for each in right + wrong]
    assert verdicts == [0] * len(right) + [1] * len(wrong)


@pytest.mark.parametrize("message", ["OutOfMemory", "(PreconditionNotMet) The dynamic library libnvinfer.so"])
def test_a_script_takes_no_fault_of_the_set_up_for_a_rejection(message):
    script = script_of(repro(dropout(error=True), "--seconds", "0", converter=UNSCALED))
    assert execute(script.replace("logger = Logger()", f"rejected({message!r})"))[0] == 2
    assert execute(script.replace("logger = Logger()", "rejected('(InvalidArgument) axis')"))[0] == 0


def test_a_script_keeps_the_bound_of_its_op():
    line = dropout(inputs={"X": tensor([2.0], "bfloat16")})
    script = script_of(repro(line, "--seconds", "0", converter=UNSCALED))
    assert [
        verdict_on(script, f"{{'Out': (bits(EXPECTED['Out']) + {ulps}).view('bfloat16')}}")
        for ulps in range(3)
    ] == [0, 0, 1]


def test_a_mixed_script_takes_fp16s_infinity_but_no_wrong_number_that_rounds_to_it():
    line = dropout(inputs={"X": tensor([1e6])}, fp16_inside=True)
    tripled = 'return {"Out": ctx.elementwise("PROD", inputs["X"], ctx.scalar_like(3, inputs["X"]))}'
    done = repro(line, "--seconds", "0", converter=f"ctx.needs_fp32 = True; {tripled}")
    script = script_of(done)
    assert re.search(r"fail. Out\[0\] is 3(e\+06|000000)", done.output)
    assert [verdict_on(script, f"{{'Out': np.float32([{y}])}}") for y in (7e5, "inf", 3e6)] == [0, 0, 1]


@pytest.mark.skipif(not importlib.util.find_spec("paddle"), reason="needs paddlepaddle")
def test_a_paddle_script_runs_on_the_cpu():
    line = {"op": "squeeze2", "inputs": {"X": tensor([[1, 2]])}, "outputs": {"Out": tensor([1, 3])}}
    script = script_of(repro(line, backend="paddle"))
    status, output = execute(script)
    assert status == 1
    assert "Out[1] is 2.0, expected 3.0" in output
    assert execute(script.replace("[1.0, 3.0]", "[1.0, 2.0]"))[0] == 0


@pytest.mark.gpu
@pytest.mark.parametrize("shape_mode", ["dynamic", "implicit"])
def test_a_script_runs_its_engine_on_the_gpu(shape_mode):
    if shape_mode == "implicit" and not pytest.importorskip("tensorrt").__version__.startswith("8."):
        pytest.skip("implicit batch exists only in TensorRT 8")
    pads = [1, 0, 0, 0, 0, 0]
    inputs = {"X": tensor(np.arange(6).reshape(2, 1, 1, 1, 3))}
    inputs |= {"Paddings": tensor(pads, "int32")} if shape_mode == "dynamic" else {}
    line = {"op": "pad3d", "attrs": {"paddings": pads, "mode": "reflect"}, "inputs": inputs}
    replicating = """
    from converters.ops.pad3d import pad3d
    return pad3d(ctx, inputs, {**attrs, "mode": "replicate"})
    """
    options = ("--tactic-sources", "none", "--seconds", "0")
    done = repro(line | {"shape_mode": shape_mode}, *options, converter=replicating, backend="tensorrt")
    status, output = execute(script := script_of(done))
    assert status == 1
    assert "Out[0, 0, 0, 0, 0] is 0.0, expected 1.0" in output
    status, output = execute(script.replace("SampleMode.CLAMP", "SampleMode.REFLECT"))
    assert status == 0, output

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from conformance.backends import fpga_model
from conformance.cli import app


def dropout(name, shape, probability, out=None, dtype="float16", **attrs):
    data = np.linspace(1, 9, int(np.prod(shape))).tolist()
    line = {
        "name": name,
        "op": "dropout",
        "attrs": {"is_test": True, "dropout_prob": probability, **attrs},
        "inputs": {"X": {"dtype": dtype, "shape": shape, "data": data}},
    }
    return line | ({"outputs": {"Out": {"dtype": dtype, "shape": shape, "data": out}}} if out else {})


def run(folder, *options):
    done = CliRunner().invoke(app, ["run", "--backend", "fpga-model", "--out", str(folder), *options])
    return done.exit_code, json.loads((folder / "results.json").read_text())


def test_the_scale_is_truncated():
    assert kernel_of([1], 0.3) == [0.69970703125]
    assert float(np.float16(np.float32(1) - np.float32(0.3))) == 0.7001953125
    assert kernel_of([1], 0.25) == [0.75]


def kernel_of(values, probability):
    return fpga_model.kernel(np.array(values, np.float16), probability).tolist()


@pytest.mark.parametrize("channels", [1, 3, 16, 17, 24])
def test_rows_are_aligned_and_every_channel_is_scaled(channels):
    x = np.arange(2 * 3 * 5 * channels).astype(np.float16).reshape(2, 3, 5, channels)
    assert fpga_model.to_rows(x).shape == (6, -(-5 * channels // 16) * 16)
    assert np.array_equal(fpga_model.kernel(x, 0.3), x * np.float16(0.69970703125))


def test_the_bound_holds_for_every_finite_input_however_the_device_rounds():
    x = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    worst = 0
    for probability in np.float32([*np.linspace(0, 1, 301), 0.4996, 0.99999]):
        scale = np.float32(1) - probability
        want = (x * np.float16(scale)).view(np.int16)
        exact = x.astype(np.float64) * float(fpga_model.truncated(scale))
        nearest = exact.astype(np.float16)
        toward_zero = nearest.view(np.int16) - (nearest > exact)
        worst = max(worst, abs(want - toward_zero).max(), abs(want - nearest.view(np.int16)).max())
    assert 1 < worst <= fpga_model.BOUND_ULPS


def test_a_case_file(tmp_path):
    step = 2.0**-11
    lines = [
        dropout("pass.odd_channels", [2, 3, 5, 7], 0.3),
        dropout("pass.at_the_bound", [1], 0.3, [0.69970703125 + 3 * step]),
        dropout("fail.past_the_bound", [1], 0.3, [0.69970703125 + 4 * step]),
        dropout("fail.upscale", [2, 3], 0.3, dropout_implementation="upscale_in_train"),
        dropout("fail.upscale_slightly", [1], 0.0004, dropout_implementation="upscale_in_train"),
        dropout("pass.upscale_by_one", [2, 3], 0.0, dropout_implementation="upscale_in_train"),
        dropout("unsupported.fp32", [2], 0.3, dtype="float32"),
        dropout("unsupported.rank5", [1, 1, 1, 1, 2], 0.3),
        dropout("unsupported.training", [2], 0.3, is_test=False),
    ]
    (cases := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, lines)))
    status, written = run(tmp_path, "--cases", str(cases), "--jobs", "1")
    assert status == 1
    assert written["environment"]["evidence"] == "modelled"
    assert {each["name"]: each["status"] for each in written["results"]} == {
        line["name"]: line["name"].split(".")[0] for line in lines
    }


def test_the_matrix_fails_only_where_the_kernel_scales_upscale_in_train(tmp_path):
    status, written = run(tmp_path, "--op", "dropout", "--dtype", "fp16", "--jobs", "1", "--seed", "7")
    assert status == 0
    failed = [each for each in written["results"] if each["status"] == "fail"]
    assert {each["attrs"]["dropout_implementation"] for each in failed} == {"upscale_in_train"}
    assert any(each["status"] == "pass" for each in written["results"])

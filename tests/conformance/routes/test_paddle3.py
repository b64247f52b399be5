import subprocess
import sys
import zipfile

import pytest

from tests.lines import line, tensor
from tests.reports.report_commands import trtconform


@pytest.fixture
def checkout(folder, wheel):
    with zipfile.ZipFile(wheel) as files:
        files.extractall(
            folder / "Paddle/python",
            [each for each in files.namelist() if each.startswith("paddle/tensorrt/")],
        )

    def edit(file, old, new):
        path = folder / "Paddle/python/paddle/tensorrt/impls" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return ["--route=paddle3", "--route-source=Paddle"]

    return edit


def test_an_edit_that_breaks_a_converter_fails_the_run(entry_point, checkout):
    route = checkout("activation.py", "trt.ActivationType.RELU", "trt.ActivationType.TANH")
    done = entry_point(*route, "--op=relu", "-k", "default-fp32-static-model-distinct")
    assert (done.status, done.statuses) == (1, ["fail"]), done.output


def test_an_edit_that_mends_a_fault_is_reported_and_passes(command, checkout):
    route = checkout("math.py", "input_tensor.dtype != trt.DataType.INT32", "True")
    done = command(*route, "--op=elementwise_mod")
    assert (done.status, done.run["mended"]) == (0, ["remainder of integers takes the wrong sign"]), (
        done.output
    )
    assert "mended" in done.output


def test_a_converter_that_the_table_does_not_know_is_tested(command, paddle3, checkout):
    case = command.write("c.jsonl", line("reduce_prod", {"dim": [1]}, tensor([[2.0, 3.0]])))
    assert "no converter for pd_op.prod" in command(*paddle3, f"--cases={case}").results[0]["reason"]
    route = checkout("math.py", 'register("pd_op.sum"', 'register("pd_op.prod"')
    assert "is 5.0, expected 6.0" in command(*route, f"--cases={case}").results[0]["reason"]


def test_the_marker_and_the_plugins_make_a_case_unsupported(command, paddle3):
    marked = line("pad", {"paddings": [0, 0, 1, 1], "pad_value": 2.0}, tensor([[1.0]]))
    attrs = {"paddings": [1, 0, 0, 0, 0, 0], "mode": "circular", "data_format": "NDHWC"}
    plugged = line("pad3d", attrs, tensor([[[[[1.0], [2.0]]]]]))
    done = command(*paddle3, f"--cases={command.write('c.jsonl', marked + plugged)}")
    assert done.statuses == ["unsupported", "unsupported"]
    assert "marker pass, as of da82cd05" in done.results[0]["reason"]
    assert "plugins" in done.results[1]["reason"]


def test_a_converter_that_does_not_import_stops_the_run(command, checkout):
    done = command(*checkout("math.py", "import numpy as np", "import numpy as"), "--op=relu", "--jobs=1")
    assert (done.status, "math.py" in done.output) == (2, True), done.output


def test_a_repro_script_saves_the_model_and_then_asks_for_a_gpu(folder, paddle3):
    script, case = folder / "repro.py", "batch_norm-cubic-fp32-static-square-distinct"
    assert trtconform("repro", case, *paddle3, "--backend=sim", "--seconds=0", "--out", script).exit_code == 0
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "needs a GPU" in done.stderr) == (2, True), done.stderr

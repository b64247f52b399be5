import subprocess
import sys

import pytest

from tests.lines import line, tensor
from tests.reports.report_commands import trtconform

LEAKY = line("leaky_relu", {"alpha": 0.5}, tensor([-2.0, 1.0]), name="slope")
NO_PIP = """
import sys
def watch(event, arguments):
    if event == "subprocess.Popen" and "pip" in arguments[1]:
        open("pip_was_run", "w").close()
        raise PermissionError
sys.addaudithook(watch)
"""


def test_onnx_runtime_says_whose_fault_it_is_and_an_abort_costs_one_case(command, paddle2onnx):
    aborts = line("reduce_mean", {"reduce_all": True}, tensor([[1.0, 2.0]]))
    masked = line("arg_max", {"axis": 1}, tensor([["-inf", "-inf"]]))
    cases = command.write("c.jsonl", LEAKY + aborts + masked + line("relu", {}, tensor([-1.0])))
    done = command(*paddle2onnx, "--jobs=1", f"--cases={cases}")
    assert done.statuses == ["fail", "error", "fail", "pass"], done.output
    assert [each.get("at_fault") for each in done.results] == ["the exporter", None, "TensorRT", None]
    assert "SIGABRT" in done.results[1]["reason"]


def test_a_size_that_the_export_fixes_is_not_blamed_on_tensorrt(command, paddle2onnx):
    engine = "elementwise_floordiv-default-fp16-dynamic-stretched_long_axis3_rank6"
    done = command(*paddle2onnx, "--jobs=1", "-k", f"{engine}.opt-distinct")
    assert [(each["status"], each.get("at_fault")) for each in done.results] == [("error", None)], done.output


def test_an_option_reaches_the_export(command, paddle2onnx):
    case = command.write("c.jsonl", line("equal", {}, None, inputs={"X": tensor([0.2]), "Y": tensor([0.7])}))
    assert command(*paddle2onnx, f"--cases={case}").statuses == ["fail"]
    done = command(*paddle2onnx, f"--cases={case}", "--route-option=opset_version=17")
    assert (done.statuses, done.run["environment"]["settings"]["opset_version"]) == (["pass"], "17")


@pytest.mark.parametrize(("option", "cause"), [("opset=17", "choose from"), ("opset_version=x", "like 7")])
def test_a_bad_option_stops_the_run(command, paddle2onnx, option, cause):
    done = command(*paddle2onnx, "--op=relu", "--jobs=1", f"--route-option={option}")
    assert (done.status, cause in done.output) == (2, True), done.output


def test_pip_is_not_run_for_a_package_that_polygraphy_finds_too_old(command, paddle2onnx, monkeypatch):
    too_old = NO_PIP + "import onnx_graphsurgeon\nonnx_graphsurgeon.__version__ = '0.0.1'\n"
    command.write("site/sitecustomize.py", too_old)
    monkeypatch.setenv("PYTHONPATH", str(command.folder / "site"), prepend=":")
    monkeypatch.setenv("POLYGRAPHY_AUTOINSTALL_DEPS", "1")
    assert command(*paddle2onnx, f"--cases={command.write('c.jsonl', LEAKY)}").statuses == ["fail"]
    assert not (command.folder / "pip_was_run").exists()


def test_a_repro_script_shows_the_fault_without_the_harness(folder, paddle2onnx, monkeypatch):
    (folder / "c.jsonl").write_text(LEAKY)
    script = folder / "repro.py"
    options = ["--backend=sim", "--cases", folder / "c.jsonl", "--seconds=0", "--out", script]
    assert trtconform("repro", "leaky_relu-slope-1.case", *paddle2onnx, *options).exit_code == 0
    assert "import conformance" not in script.read_text()
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "expected -1.0" in done.stdout) == (1, True), done.stdout + done.stderr

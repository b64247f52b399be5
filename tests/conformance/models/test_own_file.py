"""A shipped route converts the model's own file."""

import subprocess
import sys

import numpy as np
import pytest

from conformance import models
from conformance.models import files
from conformance.models.graph import name_in
from conformance.routes.excerpts import excerpt_of
from conformance.runs.options import Target
from tests.reports.report_commands import trtconform

ROUTE = "--route=paddle2onnx"


def ops_in(path):
    return [(name_in(node.label), node.attrs, list(node.inputs)) for node in files.read(path).nodes]


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_the_whole_has_each_op_of_the_file(saved, tmp_path, suffix):
    path = saved[suffix] / f"net/model.{suffix}"
    whole = models.read(path, Target("sim", route="paddle2onnx", model=path, whole=True))[-1]
    (cut := tmp_path / path.name).write_bytes(excerpt_of(whole.engine, 0).model)
    assert ops_in(cut) == ops_in(path)


@pytest.fixture
def resizing(saved, folder):
    """Its first scale is a float32, as Paddle 3.0 saved it. Paddle2ONNX refuses the second, a double."""
    pytest.importorskip("paddle2onnx")
    text, double = (saved["json"] / "resizing/model.json").read_text(), '{"#":"0.a_f64","D":2.0}'
    assert double in text
    (path := folder / "model.json").write_text(text.replace(double, double.replace("f64", "f32")))
    return path


def test_an_op_has_the_attributes_and_the_opset_of_its_file(command, resizing):
    """Alone, equal would get an opset in which it compares whole numbers. abs raises that."""
    done = command(ROUTE, "--model", resizing, "--whole", "--jobs=1")
    assert {each["status"] for each in done.results if each["op"] == "equal"} == {"pass"}, done.output
    first, second, whole = (each for each in done.results if each["op"] not in ("abs", "equal"))
    assert [each["status"] for each in (first, second, whole)] == ["pass", "error", "error"], done.output
    assert whole["diverges_at"] == second["model_ops"] != first["model_ops"]

    script, options = command.folder / "r.py", [ROUTE, "--backend=sim", "--model", resizing, "--seconds=0"]
    assert trtconform("repro", second["id"], *options, "--out", script).exit_code == 0
    shown = subprocess.run([sys.executable, script], cwd=command.folder, capture_output=True, text=True)
    assert shown.returncode not in (0, 2), shown.stderr
    assert "FloatAttribute" in shown.stdout + shown.stderr
    assert "'opset_version': 13" in script.read_text()


def test_an_op_does_not_pass_for_one_that_the_file_gives_another_form(command, saved):
    pytest.importorskip("paddle2onnx")
    done = command(ROUTE, "--model", saved["pdmodel"] / "in_place", "--whole", "--jobs=1")
    statuses = {tuple(each.get("model_ops", ())): each["status"] for each in done.results}
    assert [(len(labels), status) for labels, status in statuses.items()] == [
        (1, "pass"),
        (1, "unsupported"),
        (0, "unsupported"),
    ], done.output


def test_a_route_is_not_blamed_for_how_tensorrt_rounds_a_weight(command, saved):
    pytest.importorskip("paddle2onnx")
    np.save(command.folder / "x.npy", np.float32([-1, -1]))
    done = command(ROUTE, "--model", saved["json"] / "biased", "--input=x=x.npy", "--dtype=mixed", "--jobs=1")
    assert (done.status, done.results[-1]["data"]) == (0, "real"), done.output

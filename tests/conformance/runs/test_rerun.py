import json
import shlex
import subprocess
import sys

from conformance.runs.options import Target
from tests.lines import IDENTITY

KNOWN = '[[expect]]\ncases = "dropout-*"\nstatus = "fail"\nreason = "Never scales."\n'


def test_the_rerun_command_keeps_the_expectations_and_works_from_another_folder(entry_point):
    done = entry_point(
        f"--converters={entry_point.write('my file.py', IDENTITY)}",
        f"--expectations={entry_point.write('known faults.toml', KNOWN)}",
        "--op=dropout",
        "-k",
        "downgrade_p30-fp32-static-model_scaled",
    )
    known = done.results[0]
    assert (done.status, known["expectation"]) == (0, "Never scales."), done.output
    (elsewhere := entry_point.folder / "elsewhere").mkdir()
    words = shlex.split(known["rerun"])
    assert subprocess.run([sys.executable, "-m", "conformance", *words[1:]], cwd=elsewhere).returncode == 0
    assert json.loads((elsewhere / words[-1] / "results.json").read_bytes())["results"] == [known]


def test_a_models_real_inputs_are_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = Target(backend="sim", model=tmp_path / "net.json", input=["x=data/a=1.npy"]).command
    assert f"x={tmp_path}/data/a=1.npy" in shlex.split(command)

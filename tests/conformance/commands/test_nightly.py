"""The nightly workflow's own commands, with tox's `sim` environment standing in for the GPU ones."""

import configparser
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from reports.policy import read_policy

ROOT = Path(__file__).parents[3]
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/nightly.yml").read_text(encoding="utf-8"))
JOBS = WORKFLOW["jobs"]
GPU_ENVIRONMENTS = JOBS["conformance"]["strategy"]["matrix"]["env"]
FEW_CASES = ["-k", "squeeze2 and fp32 and static"]


def script(job, name):
    return next(step["run"] for step in JOBS[job]["steps"] if step.get("name") == name)


def bash(command, workspace, **variables):
    """As GitHub runs a step. The function gives `trtconform` from this checkout, installed or not."""
    prelude = 'trtconform() { "$PYTHON" -m conformance "$@"; }\n'
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)} | variables
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", prelude + command],
        cwd=workspace,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture(scope="module")
def tox(tmp_path_factory):
    """tox's settings for each environment, as tox resolves them."""
    names = ",".join([*GPU_ENVIRONMENTS, "sim"])
    command = ["config", "-e", names, "-k", "commands", "pass_env", "--colored", "no"]
    command += ["--workdir", str(tmp_path_factory.mktemp("tox")), "--", *FEW_CASES]
    settings = configparser.ConfigParser(interpolation=None)
    settings.read_string(
        subprocess.check_output([sys.executable, "-m", "tox", *command], cwd=ROOT, text=True)
    )
    return settings


@pytest.mark.parametrize("name", GPU_ENVIRONMENTS)
def test_each_job_is_a_tox_environment_that_times_real_engines_and_uses_the_cache(tox, name):
    settings = tox[f"testenv:{name}"]
    assert f"trtconform run --backend tensorrt --latency --out results/{name}" in settings["commands"]
    assert {"TRTCONFORM_CACHE_DIR", "TRTCONFORM_*"} & set(settings["pass_env"].split())


def test_the_policy_requires_the_version_of_every_job():
    required = read_policy(ROOT / ".github/gate.toml").required_versions
    assert [version.replace("tensorrt ", "trt").replace(".", "") for version in required] == GPU_ENVIRONMENTS


@pytest.mark.parametrize("job", ["conformance", "routes"])
def test_there_is_a_job_for_each_shard(job):
    assert JOBS[job]["strategy"]["matrix"]["shard"] == list(range(1, WORKFLOW["env"]["SHARDS"] + 1))


def test_run_merge_and_gate(tox, tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    summary = tmp_path / "job-summary.md"

    def merge_and_gate(last_good):
        variables = {"LAST_GOOD": last_good, "GITHUB_STEP_SUMMARY": str(summary)}
        merged = bash(script("gate", "Merge"), tmp_path, **variables)
        assert merged.returncode == 0, merged.stdout
        return bash(script("gate", "Gate"), tmp_path, **variables)

    (tmp_path / ".github/costs").mkdir(exist_ok=True)
    (tmp_path / ".github/costs/sim.json").write_text('{"engine_seconds": {"squeeze2": 0.1}}')
    as_tox = f'tox() {{ {tox["testenv:sim"]["commands"]} "${{@:5}}"; }}\nexport -f tox trtconform\n'
    variables = {"TOX_ENV": "sim", "SHARDS": "2", "TRTCONFORM_CACHE_DIR": str(tmp_path / "cache")}
    for shard in "12":
        ran = bash(as_tox + script("conformance", "Run the matrix"), tmp_path, SHARD=shard, **variables)
        assert ran.returncode == 0, ran.stdout
    assert sorted(each.name for each in (tmp_path / "results").iterdir()) == ["sim-1", "sim-2"]

    strict = merge_and_gate(last_good="")
    assert strict.returncode == 1, strict.stdout
    for reason in ("simulated, not measured", "filtered", "tensorrt 8.5 is missing"):
        assert reason in strict.stdout
    assert summary.read_text(encoding="utf-8").startswith("# As expected")

    (tmp_path / ".github/gate.toml").write_text("allow_simulated = true\nallow_filtered = true\n")
    lost_baseline = bash(script("gate", "Gate"), tmp_path, LAST_GOOD="1")
    assert lost_baseline.returncode == 2, lost_baseline.stdout

    (tmp_path / "report").rename(tmp_path / "baseline")
    lenient = merge_and_gate(last_good="1")
    assert lenient.returncode == 0, lenient.stdout
    assert "No case changed" in summary.read_text(encoding="utf-8")

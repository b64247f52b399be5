"""What the README's install lines, and tox's environments, resolve to."""

import re
import shutil
import subprocess

import pytest

from conformance.siblings import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def resolved(extra, python):
    if not shutil.which("uv"):
        pytest.skip("needs uv and a package index")
    options = ["--extra", extra, "--python-version", python, "--no-annotate", "--no-header", "-q"]
    lines = subprocess.check_output(["uv", "pip", "compile", "pyproject.toml", *options], cwd=ROOT, text=True)
    return dict(each.split("==") for each in lines.split())


@pytest.mark.parametrize(("extra", "version", "cuda"), [("trt85", "8.5.3.1", 11), ("trt86", "8.6.0", 12)])
def test_tensorrt_8_comes_with_cudnn_8(extra, version, cuda):
    assert f"pip install '.[{extra}]'" in README
    assert re.search(rf"extras =\n(.+\n)*? +{extra}: {extra}\n", (ROOT / "tox.ini").read_text())
    packages = resolved(extra, "3.10")
    cudnn = {name: each.partition(".")[0] for name, each in packages.items() if "cudnn" in name}
    assert (packages["tensorrt"], cudnn) == (version, {f"nvidia-cudnn-cu{cuda}": "8"})


@pytest.mark.parametrize("python", ["3.10", "3.14"])
def test_the_test_extra_resolves(python):
    assert ("paddlepaddle" in resolved("test", python)) == (python == "3.10")


def test_the_error_for_cudnn_9_gives_the_remedy(command):
    command.write("tensorrt.py", "raise ImportError('libcudnn.so.8: cannot open shared object file')")
    done = command("--backend=tensorrt", "--op=relu")
    assert (done.status, "pip install 'nvidia-cudnn-cu12<9'" in done.output) == (2, True), done.output

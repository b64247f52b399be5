"""A shipped route's calls to TensorRT are not recorded, so its key has to follow what makes them."""

import subprocess
import sys
import zipfile

KEYS = """
import pathlib
from conformance.backends.base import create
from conformance.backends.keys import keyed
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target

spec = next(case.engine for case in built_in_cases(["relu"]) if "fp32-static" in case.id)

def note_key(**options):
    with open("keys", "a") as keys:
        print(keyed(create(Target("sim", **options)), spec)[1], file=keys)
"""
OF_PADDLE3 = """
route = dict(route="paddle3", route_source=pathlib.Path("source/paddle/tensorrt"))
note_key(**route)
note_key(**route)
with open("source/paddle/tensorrt/impls/activation.py", "a") as file:
    file.write("# edited")
note_key(**route)
import paddle
paddle.__version__ += ".1"
note_key(**route)
"""
OF_PADDLE2ONNX = """
note_key(route="paddle2onnx")
note_key(route="paddle2onnx")
import functools, paddle, paddle2onnx
export = paddle2onnx.export

@functools.wraps(export)
def another_export(model, weights, file, **options):
    export(model, weights, file, **options)
    pathlib.Path(file).write_bytes(pathlib.Path(file).read_bytes().replace(b"Relu", b"Tanh"))

paddle2onnx.export = another_export
note_key(route="paddle2onnx")
paddle.nn.functional.relu = paddle.nn.functional.sigmoid
note_key(route="paddle2onnx")
"""


def assert_only_the_first_two_keys_agree(script, folder):
    done = subprocess.run([sys.executable, "-c", KEYS + script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    keys = (folder / "keys").read_text().splitlines()
    assert (keys[0], len(keys), len(set(keys))) == (keys[1], 4, 3)


def test_the_key_follows_paddles_converters_and_its_version(folder, wheel):
    with zipfile.ZipFile(wheel) as files:
        files.extractall(folder / "source", [each for each in files.namelist() if "paddle/tensorrt/" in each])
    assert_only_the_first_two_keys_agree(OF_PADDLE3, folder)


def test_the_key_follows_the_exporter_and_what_paddle_saves(folder, paddle2onnx):
    assert_only_the_first_two_keys_agree(OF_PADDLE2ONNX, folder)

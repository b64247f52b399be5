"""An op that needs no input, in a case file, in the fuzzer and in a repro script."""

import itertools
import json
import math
import subprocess
import sys

import pytest

from conformance.cases import casefile
from conformance.fuzz.drawing import fresh_cases

LINE = {"op": "assign_value", "attrs": {"shape": [3], "values": [1.5, "-inf", 4], "dtype": 4}}
REVERSING = """
from conformance import built_in_converter, converter

@converter("assign_value")
def assign_value(ctx, inputs, attrs):
    return built_in_converter("assign_value")(ctx, inputs, {**attrs, "values": attrs["values"][::-1]})
"""


def test_its_dtype_is_its_attribute_and_its_line_reads_back():
    case = casefile.parse(json.dumps(LINE))
    assert (case.engine.dtype_label, case.engine.attrs["values"]) == ("fp16", [1.5, -math.inf, 4])
    assert json.loads(casefile.line_of(case, 0)) == LINE


def test_an_op_that_needs_an_input_still_does():
    with pytest.raises(ValueError, match="the input X is missing"):
        casefile.parse('{"op": "relu"}')


def test_the_fuzzer_draws_it_in_many_dtypes():
    cases = list(itertools.islice(fresh_cases(["fill_constant", "range", "assign_value"], 0), 60))
    assert {case.engine.dtype_label for case in cases if not case.engine.inputs} >= {"fp32", "fp16", "int32"}


def test_a_wrong_converter_fails_and_is_shrunk(command):
    options = ["--cases", command.write("c.jsonl", json.dumps(LINE)), "--converters"]
    options += [command.write("c.py", REVERSING), "--jobs=1"]
    (result,) = command(*options).results
    assert (result["status"], result["attrs"]["values"]) == ("fail", [1.5, "-inf", 4])
    repro = ["repro", result["id"], "--backend=sim", *options[:-1], "--seconds=10", "--out=r.py"]
    subprocess.run([sys.executable, "-m", "conformance", *map(str, repro)], cwd=command.folder, check=True)
    script = subprocess.run([sys.executable, "r.py"], cwd=command.folder, capture_output=True, text=True)
    assert "INPUTS = {}" in (command.folder / "r.py").read_text()
    assert "the engine was built" in script.stderr or script.returncode == 1, script.stderr

"""What only a real GPU can show."""

import json
import subprocess
import sys

import pytest

from tests.lines import named_dropouts

pytestmark = pytest.mark.gpu
ON_GPU = ["--backend=tensorrt", "--tactic-sources=none"]

SABOTAGE = '''
import pycuda.driver as cuda
from conformance import converter
from conformance.backends.tensorrt.engine import TensorRTEngine

WRITES_TO_NULL = b"""
.version 7.0
.target sm_50
.address_size 64
.visible .entry fault() {{ .reg .u64 a; mov.u64 a, 0; st.global.u64 [a], a; ret; }}
"""

def illegal_address():
    global module
    module = cuda.module_from_buffer(WRITES_TO_NULL)
    module.get_function("fault")(block=(1, 1, 1), grid=(1, 1))

@converter("dropout")
def dropout(ctx, inputs, attrs):
    global statement
    statement = {statements!r}[attrs["seed"]]
    return {{"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}}

real_enqueue = TensorRTEngine._enqueue

def enqueue(self):
    x, out = self._buffers["X"], self._buffers["Out"]
    if statement != "skip":
        real_enqueue(self)
        exec(statement)
    return True

TensorRTEngine._enqueue = enqueue
'''
FAULTS = {
    "past_the_end": ("cuda.memset_d8(out.address + out.size, 0, 1)", "fail", "out of bounds of Out"),
    "before_the_start": ("cuda.memset_d8(x.address - 4, 0, 1)", "fail", "out of bounds of X"),
    "into_the_input": ("cuda.memset_d8(x.address, 1, 1)", "fail", "into the input X"),
    "writes_nothing": ("skip", "fail", "Out[0] is -2.87"),
    "sticky_fault": ("illegal_address()", "error", "CUDA fault"),
    "after_the_fault": ("pass", "pass", ""),
    "out_of_memory": ("cuda.mem_alloc(1 << 42)", "error", "out of memory"),
    "after_that": ("pass", "pass", ""),
}


def test_a_device_fault_costs_one_case(command):
    source = SABOTAGE.format(statements=[statement for statement, _, _ in FAULTS.values()])
    files = [
        "--converters",
        command.write("c.py", source),
        "--cases",
        command.write("c.jsonl", named_dropouts(*FAULTS)),
    ]
    done = command(*ON_GPU, *files, "--jobs=1")
    assert done.statuses == [status for _, status, _ in FAULTS.values()], done.output
    for result in done.results:
        assert FAULTS[result["name"]][2] in result.get("reason", "")


SCALES = """
from conformance import converter
from converters.ops.dropout import scale
from factor import FACTOR

@converter("dropout")
def dropout(ctx, inputs, attrs):
    return {"Out": scale(ctx, inputs["X"], FACTOR)}
"""


def test_the_plan_cache_follows_an_edit_to_called_code_and_survives_damage(command):
    command.write("c.py", SCALES)

    def statuses(factor):
        command.write("factor.py", f"FACTOR = {factor}")
        selection = "dropout-downgrade_p30-fp32-static-model_scaled-distinct"
        return command(*ON_GPU, "--converters=c.py", "-k", selection).statuses

    assert statuses(0.7) == ["pass"]
    assert statuses(0.4) == ["fail"]
    entries = list((command.folder / "cache").glob("*.entry"))
    assert len(entries) >= 2
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert statuses(0.7) == ["pass"]


def test_pytest_benchmark_shows_the_timings_of_the_results(folder):
    start = [sys.executable, "-m", "pytest", "-p", "conformance.plugin", "--pyargs", "conformance.suite"]
    options = [
        "--benchmark-only",
        "--benchmark-json=b.json",
        "--out=out",
        "-k",
        "squeeze2-listed-fp32-static",
    ]
    subprocess.run([*start, *ON_GPU, *options], cwd=folder, check=True)
    (benchmark,) = json.loads((folder / "b.json").read_text())["benchmarks"]
    results = json.loads((folder / "out" / "results.json").read_text())["results"]
    (latency,) = (each["latency"] for each in results if "latency" in each)
    assert latency["method"] == "cuda-graph"
    assert benchmark["stats"]["median"] * 1e6 == pytest.approx(latency["median_us"], rel=1e-3)


ROUNDS_THE_FIRST_NODE_THAT_MATCHES = """
import pathlib
import re
import tensorrt as trt
from conformance import converter
from conformance.backends.tensorrt import TensorRTBackend
from converters.registry import built_in

for op in OPS:
    converter(op)(built_in()[op])
matched = []

class Selector(trt.IAlgorithmSelector):
    def select_algorithms(self, layer, choices):
        if re.match(FIRST, layer.name):
            matched.append(layer.name)
        wanted = trt.float16 if matched[:1] == [layer.name] else trt.float32
        tensors = range(layer.num_inputs + layer.num_outputs)
        chosen = [
            number
            for number, choice in enumerate(choices)
            if re.match(STEERED, layer.name)
            and wanted in [choice.get_algorithm_io_info(i).dtype for i in tensors]
        ]
        if chosen and wanted == trt.float16:
            pathlib.Path("forced").touch()
        return chosen or list(range(len(choices)))

    def report_algorithms(self, layers, chosen):
        pass

selector, real_plan = Selector(), TensorRTBackend.plan

def plan(self, ctx, config):
    matched.clear()
    config.algorithm_selector = selector
    return real_plan(self, ctx, config)

TensorRTBackend.plan = plan
"""


def rounding(command, ops, first, steered, extra=""):
    """Options under which the builder gives fp16 to the first node that matches, and fp32 to the others."""
    source = f"OPS, FIRST, STEERED = {(ops, first, steered)}{ROUNDS_THE_FIRST_NODE_THAT_MATCHES}{extra}"
    return ["--converters", command.write("c.py", source), *(f"--op={op}" for op in ops)]


@pytest.mark.parametrize("op", ["top_k", "lookup_table_v2"])
def test_a_converter_holds_where_the_builder_gives_a_pinned_node_fp16(command, op):
    """The builder picks this by timing, in few builds."""
    options = rounding(command, [op], first="{ForeignNode", steered="{ForeignNode")
    done = command(*ON_GPU, *options, "-k", "mixed-dynamic")
    assert (command.folder / "forced").exists(), done.output
    assert set(done.statuses) == {"pass"}, done.output


UNPINNED = """
from converters.versions import Network
Network.unrounded = lambda self, moved: moved
"""


def test_a_converter_passes_where_the_builder_rounds_one_operand_or_output_alone(command):
    ops = ["dropout", "elementwise_add", "split", "stack"]
    moves_data = r"\(Unnamed Layer\* \d+\) \[(Shuffle|Slice)\]$"
    options = rounding(command, ops, moves_data, steered="(?!Reformat)", extra=UNPINNED)
    selection = "mixed-static-model and (downgrade_p30 or not dropout)"
    done = command(*ON_GPU, *options, "--jobs=1", "-k", selection)
    assert (command.folder / "forced").exists(), done.output
    assert ({each["op"] for each in done.results}, set(done.statuses)) == (set(ops), {"pass"}), done.output

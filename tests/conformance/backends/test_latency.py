"""The latency pass on a simulator that poses as a GPU with set timings."""

import json

from tests.conftest import EntryPoint

POSING = """
import msgspec
from conformance import converter
from conformance.backends.sim import SimBackend, SimulatedEngine
from converters.ops.squeeze2 import squeeze2
from reports.results import Latency

environment = SimBackend.environment
SimBackend.environment = lambda self: msgspec.structs.replace(
    environment(self), backend="tensorrt", version="10.0", versions={"cuda-bindings": "12"}
)
SimulatedEngine.measure = lambda self, moves_data: Latency(
    "cuda-graph", 2.0, 1.0, 4.0, 1.5, 9.0, 50.0, float(moves_data), samples_us=[1.0, 2.0, 4.0]
)

@converter("squeeze2")
def wrong_in_fp16(ctx, inputs, attrs):
    return {"Out": inputs["X"]} if ctx.dtype(inputs["X"]) == "float16" else squeeze2(ctx, inputs, attrs)
"""
SELECTION = ["-k", "(squeeze2-listed-fp32-static or squeeze2-listed-fp16-static) and not timed"]
TIMED = "squeeze2-listed-fp32-static-model-distinct"


def test_only_model_sized_engines_that_passed_are_timed(entry_point):
    done = entry_point(f"--converters={entry_point.write('c.py', POSING)}", "--latency", *SELECTION)
    assert {
        each["id"]: each["latency"]["bytes_per_second"] for each in done.results if "latency" in each
    } == {TIMED: 1}
    assert (done.status, done.run["complete"]) == (1, True)


def test_pytest_benchmark_gets_the_same_samples(folder):
    entry_point = EntryPoint("pytest", folder)
    options = [
        f"--converters={entry_point.write('c.py', POSING)}",
        "--benchmark-only",
        "--benchmark-json=b.json",
    ]
    done = entry_point(*options, *SELECTION)
    assert "1 failed, 1 passed" in done.output, done.output
    (benchmark,) = json.loads((folder / "b.json").read_text())["benchmarks"]
    assert benchmark["name"] == f"test_latency[{TIMED}]"
    assert [round(each * 1e6, 6) for each in benchmark["stats"]["data"]] == [1, 2, 4]
    assert done.run["complete"]

"""The simulator cannot tell a fused INT8 kernel from floats that give the same numbers."""

import json

import pytest

from tests.conformance.backends.test_gpu import ON_GPU

pytestmark = pytest.mark.gpu

INSPECTS = """
import pathlib
import tensorrt as trt
from conformance import built_in_converter, converter
from conformance.backends.tensorrt import TensorRTBackend

converter(OP)(built_in_converter(OP))
real_plan = TensorRTBackend.plan

def plan(self, definition, config):
    config.profiling_verbosity = trt.ProfilingVerbosity.DETAILED
    serialized = real_plan(self, definition, config)
    engine = self.runtime.deserialize_cuda_engine(serialized)
    text = engine.create_engine_inspector().get_engine_information(trt.LayerInformationFormat.JSON)
    pathlib.Path("engine.json").write_text(text)
    return serialized

TensorRTBackend.plan = plan
"""


def is_int8_product(layer):
    """A layer that only quantises or reformats has INT8 tensors too, but no such weights."""
    formats = [each["Format/Datatype"].lower() for each in layer.get("Inputs", ())]
    takes_int8 = bool(formats) and all("int8" in each for each in formats)
    return takes_int8 and layer.get("Weights", {}).get("Type") == "Int8"


@pytest.mark.parametrize(
    ("op", "dtype", "runs_int8"),
    [
        ("quantized_conv2d", "fp32", True),
        ("quantized_conv2d", "fp16", True),
        ("quantized_depthwise_conv2d", "fp32", True),
        ("quantized_matmul", "fp32", True),
        ("conv2d", "fp32", False),
    ],
)
def test_a_quantized_product_runs_in_int8(command, op, dtype, runs_int8):
    converters = command.write("c.py", f"OP = {op!r}{INSPECTS}")
    selection = f"{dtype}-static-model-distinct"
    done = command(*ON_GPU, f"--converters={converters}", f"--op={op}", "--jobs=1", "-k", selection)
    assert done.statuses == ["pass"], done.output
    layers = json.loads((command.folder / "engine.json").read_text())["Layers"]
    assert any(map(is_int8_product, layers)) == runs_int8, json.dumps(layers, indent=1)

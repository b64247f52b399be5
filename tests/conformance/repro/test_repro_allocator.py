"""Scripts for an op whose output's shape depends on the data."""

import ctypes
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import tensorrt_rtx as trt

from tests.conformance.repro.test_repro import execute, repro, script_of, tensor

LINE = {"op": "where_index", "inputs": {"Condition": tensor([0, 3, 0, 1])}}
OFF_BY_ONE = """
    from conformance import built_in_converter
    out = built_in_converter("where_index")(ctx, inputs, attrs)["Out"]
    return {"Out": ctx.elementwise("SUM", out, out)}
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("allocator"))
        return script_of(repro(LINE, "--seconds=0", converter=OFF_BY_ONE))


def test_a_tensorrt_that_lacks_the_layer_is_not_taken_for_the_fault(script, folder, monkeypatch):
    monkeypatch.chdir(folder)
    status, output = execute(script.replace("import tensorrt as trt", "raise ImportError"))
    assert (status, "no kernel for NMS or NonZero" in output) == (2, True), output


@pytest.mark.parametrize(
    ("found", "room", "ending"),
    [([1, 3], 32, 0), ([2, 6], 32, 1), ([1, 3], 8, "The engine wrote past the end of Out")],
)
def test_the_output_comes_through_an_allocator(script, found, room, ending):
    """A mock stands for the GPU, with every tensor on the host."""
    out, context = np.array(found, np.int64), mock.Mock()

    def enqueue(stream):
        allocator = context.set_output_allocator.call_args.args[1]
        ctypes.memmove(allocator.reallocate_output("Out", 0, room, 256), out.ctypes.data, out.nbytes)
        allocator.notify_shape("Out", trt.Dims([2, 1]))
        return True

    context.get_tensor_shape.return_value, context.execute_async_v3 = trt.Dims([-1, 1]), enqueue
    engine = SimpleNamespace(
        num_io_tensors=2,
        get_tensor_name=["Condition", "Out"].__getitem__,
        get_tensor_location=lambda name: trt.TensorLocation.HOST,
        get_tensor_dtype=lambda name: trt.int64,
        create_execution_context=lambda: context,
    )
    script = script.replace("import tensorrt as trt", "raise ImportError")
    script = script.replace("builder.build_serialized_network(network, config)", "b''")
    script = script.replace("runtime.deserialize_cuda_engine(plan)", "ENGINE")
    script = script.replace("trt.Runtime(logger)", "None").replace('ctypes.CDLL("libcuda.so.1")', "DRIVER")
    script = script.replace("getattr(driver, function)(*args)", "0")
    with pytest.raises(SystemExit) as stop:
        exec(script, {"ENGINE": engine, "DRIVER": None})
    assert stop.value.code == ending

"""The built-in converters against what TensorRT 8 did in whole networks, where no probe records it."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from conformance.backends.base import Refused, create
from conformance.backends.sim.layers import MODELS
from conformance.cases.case import EngineSpec, by_engine
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target
from reference.errors import InvalidInput, Unsupported
from tests.conformance.backends.layer_probes import f32, i32

ARG = {"axis": 1, "keepdims": False, "flatten": False, "dtype": 2}


@functools.cache
def sim():
    return create(Target(backend="sim"))


def built(op, attrs, inputs):
    return sim().build(EngineSpec.fitting(op, attrs, inputs))


def amend_elementwise(monkeypatch, operation, amended):
    model = MODELS["ELEMENTWISE"]

    def evaluate(a, b, *, op):
        return amended(a, b) if op == operation else model.evaluate(a, b, op=op)

    monkeypatch.setitem(MODELS, "ELEMENTWISE", replace(model, evaluate=evaluate))


@pytest.mark.parametrize(("op", "right"), [("arg_max", np.argmax), ("arg_min", np.argmin)])
def test_a_search_is_right_where_int32_is_divided_as_floats(monkeypatch, op, right):
    amend_elementwise(monkeypatch, "FLOOR_DIV", lambda a, b: np.floor(a.astype(np.float32) / b))
    x = i32([-(2**31), -1, 2**31 - 2], [2**30 + 65535, 2**30 + 65534, 65535], [2**30 - 1, 65535, 65534])
    assert built(op, ARG, {"X": x}).run({"X": x})["Out"].tolist() == right(x, 1).tolist()


def test_leaky_relu_of_rank_4_flushes_where_a_sum_with_a_constant_zero_is_dropped(monkeypatch):
    add = functools.partial(MODELS["ELEMENTWISE"].evaluate, op="SUM")
    amend_elementwise(monkeypatch, "SUM", lambda a, b: a if b.size == 1 and not b.any() else add(a, b))
    inputs = {"X": f32([[[-2e-39, -2]]])}
    assert built("leaky_relu", {"alpha": 2.5}, inputs).run(inputs)["Out"].ravel().tolist() == [0, -5]


@pytest.mark.parametrize(
    ("op", "attrs", "shape"),
    [("tile", {"repeat_times": [2, 3]}, (0, 9)), ("expand_v2", {"shape": [2, -1, -1]}, (2, 0, 3))],
)
def test_no_slice_wraps_an_empty_bool_tensor(op, attrs, shape):
    inputs = {"X": np.zeros((0, 3), bool)}
    engine = built(op, attrs, inputs)
    assert "WRAP" not in [node.settings.get("mode") for node in engine.steps]
    assert engine.run(inputs)["Out"].shape == shape


def test_no_shuffle_only_empties_an_axis():
    inputs = {"X": np.zeros((3, 0), np.int32)}
    engine = built("reshape2", {"shape": [0, 0]}, inputs)
    assert "SHUFFLE" not in [node.kind for node in engine.steps]
    assert engine.run(inputs)["Out"].shape == (0, 0)


def test_every_fp16_output_follows_from_an_fp16_input_or_a_cast():
    """Else TensorRT 8 gives it as fp32."""
    trt, checked = sim().trt, 0
    for case, *_ in by_engine(each for each in built_in_cases() if "-fp16-" in each.id):
        try:
            network = sim().define(case.engine).network
        except (InvalidInput, Refused, Unsupported):
            continue
        typed = set(map(network.get_input, range(network.num_inputs)))
        for layer in map(network.get_layer, range(network.num_layers)):
            read = typed.intersection(map(layer.get_input, range(layer.num_inputs)))
            if trt.ILayer.type.fget(layer).name == "CAST" or any(each.dtype == trt.float16 for each in read):
                typed.update(map(layer.get_output, range(layer.num_outputs)))
        outputs = map(network.get_output, range(network.num_outputs))
        assert all(each in typed for each in outputs if each.dtype == trt.float16), case.id
        checked += 1
    assert checked


def test_a_reflected_tie_goes_to_the_even_pixel():
    attrs = {"mode": "nearest", "padding_mode": "reflection", "align_corners": False}
    inputs = {"X": f32([[[1, 2, 3, 4]]]), "Grid": f32([[[-2.5, 0], [-1.5, 0], [2, 0]]])}
    assert built("grid_sampler", attrs, inputs).run(inputs)["Output"].ravel().tolist() == [3, 1, 3]

"""Shapes that are found on empty or thin tensors are those that the reference gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.models import inference
from conformance.models.graph import Type, Value
from reference.catalogue import catalogue

OPS = {
    "pool2d": {"pooling_type": "max", "ksize": [3, 2], "strides": [2, 3], "ceil_mode": True},
    "flatten_contiguous_range": {"start_axis": 2, "stop_axis": 3},
    "reshape2": {"shape": [-1, 2]},
    "reduce_mean": {"dim": [0]},
    "pad": {"paddings": [1, 2, 0, 0, 3, 0, 0, 1]},
    "transpose2": {"axis": [3, 2, 0, 1]},
    "slice": {"axes": [2], "starts": [1]},
}
SIZES = st.tuples(st.integers(1, 4), st.just(2), st.integers(4, 30), st.integers(4, 30), st.integers(2, 30))


@pytest.mark.parametrize("name", OPS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(one=SIZES, other=SIZES)
def test_a_shortcut_gives_the_references_shape(name, one, other):
    op, points = catalogue()[name], [tuple(map(pick, one, other)) for pick in (min, max)]
    inputs = {op.inputs[0]: Value("x", Type("float32", (-1, 2, -1, -1)), tuple(each[:4] for each in points))}
    if name == "slice":
        ends = tuple(np.array(each[4:], np.int32) for each in points)
        inputs["EndsTensor"] = Value("ends", Type("int32", (1,)), ((1,), (1,)), ends)
    arrays = {
        slot: each.data[1] if each.data else np.ones(each.shapes[1], np.float32)
        for slot, each in inputs.items()
    }
    right = {slot: each.shape for slot, each in op(arrays, OPS[name]).items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inference, "SMALL", 0)
        found = inference.Inference(op, OPS[name], inputs).shapes_at(1, 0, {"Out": (-1,) * len(right["Out"])})
    assert found == right

"""A bound that grows with the terms must still tell a wrong answer from a right one at a model's sizes."""

import numpy as np
import pytest

from conformance.cases import Case, EngineSpec
from conformance.verdict import judge
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from tests.test_verdicts import Canned

LONG_SUMS = {
    "matmul_v2": ({"X": (8, 11008), "Y": (11008, 32)}, {}, 0),
    "conv2d": ({"Input": (1, 512, 5, 5), "Filter": (16, 512, 3, 3)}, {}, 0),
    "pool2d": ({"X": (1, 32, 112, 112)}, {"pooling_type": "avg", "global_pooling": True, "ksize": [1, 1]}, 0),
    "reduce_sum": ({"X": (8, 3, 224, 224)}, {"dim": [1, 2, 3]}, 0),
    "reduce_mean": ({"X": (8, 3, 224, 224)}, {"dim": [1, 2, 3]}, 0),
    "layer_norm": ({"X": (4, 768)}, {}, 50),
}


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("op", LONG_SUMS)
def test_a_zeroed_halved_or_negated_result_fails(op, dtype):
    shapes, attrs, offset = LONG_SUMS[op]
    draws = np.random.default_rng(0)
    inputs = {
        slot: (offset + draws.standard_normal(shape)).astype(DTYPES[dtype]) for slot, shape in shapes.items()
    }
    case, want = Case("id", EngineSpec.fitting(op, attrs, inputs), inputs), catalogue()[op](inputs, attrs)

    def status(factor):
        backend = Canned({slot: (each * factor).astype(each.dtype) for slot, each in want.items()})
        return judge(case, backend, lambda: backend).status

    assert [status(factor) for factor in (1, 0, 0.5, -1)] == ["pass", "fail", "fail", "fail"]


def test_a_term_by_term_fp16_sum_of_mixed_signs_passes():
    draws = np.random.default_rng(0)
    x, y = (draws.standard_normal(shape).astype(np.float16) for shape in ((8, 4096), (4096, 32)))
    total = np.zeros((8, 32), np.float16)
    for column, row in zip(x.T, y, strict=True):
        total += np.outer(column, row)
    backend, inputs = Canned({"Out": total}), {"X": x, "Y": y}
    assert (
        judge(
            Case("id", EngineSpec.fitting("matmul_v2", {}, inputs), inputs), backend, lambda: backend
        ).status
        == "pass"
    )

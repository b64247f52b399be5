"""A bound that grows with the terms must still tell a wrong answer from a right one at a model's sizes."""

import numpy as np
import pytest

from conformance.cases.case import Case, EngineSpec
from conformance.judging.verdict import judge
from conformance.planning.matrix import built_in_cases
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from tests.conformance.judging.test_verdicts import Canned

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


def statuses_on_models(op, wrong):
    """By engine, of its fp16 and mixed model-sized cases."""
    found = {}
    for case in built_in_cases([op]):
        if case.shape.startswith("model") and case.engine.dtype_label in ("fp16", "mixed"):
            with np.errstate(all="ignore"):
                backend = Canned(wrong(case.inputs(0), case.engine.attrs))
            found.setdefault(case.engine, set()).add(judge(case, backend, lambda b=backend: b).status)
    return list(found.values())


@pytest.mark.parametrize(
    "op", [*LONG_SUMS, "depthwise_conv2d", "conv2d_transpose", "softmax", "cumsum", "batch_norm"]
)
def test_an_error_of_one_percent_fails_at_a_models_size_in_fp16(op):
    def wrong(inputs, attrs):
        return {
            name: (x * np.float32(1.01)).astype(x.dtype) for name, x in catalogue()[op](inputs, attrs).items()
        }

    assert all("fail" in each for each in statuses_on_models(op, wrong))


@pytest.mark.parametrize(("op", "slot"), [("conv2d", "Filter"), ("matmul_v2", "Y")])
def test_one_lost_term_fails_at_a_models_size_in_fp16(op, slot):
    def wrong(inputs, attrs):
        inputs[slot] = inputs[slot].copy()
        inputs[slot].flat[-1] = 0
        return catalogue()[op](inputs, attrs)

    assert all("fail" in each for each in statuses_on_models(op, wrong))


def test_gelus_fit_does_not_pass_for_the_exact_form_in_fp16():
    inputs = {"X": np.float16([-3.5])}
    backend = Canned(catalogue()["gelu"](inputs, {"approximate": True}))
    assert (
        judge(Case("id", EngineSpec.fitting("gelu", {}, inputs), inputs), backend, lambda: backend).status
        == "fail"
    )

"""A `mixed` verdict holds for whatever TensorRT rounds, and for nothing else."""

import numpy as np
import pytest

from conformance import InvalidInput, Unsupported
from conformance.judging.verdict import judge
from conformance.planning.matrix import built_in_cases
from reference.catalogue import catalogue
from tests.conformance.judging.test_verdicts import Canned


def through_fp16(tensors, random):
    with np.errstate(over="ignore"):
        return {
            name: x.astype(np.float16).astype(x.dtype) if x.dtype == np.float32 and random.integers(2) else x
            for name, x in tensors.items()
        }


def small_mixed_cases(op, random, count):
    cases = [
        case
        for case in built_in_cases([op])
        if case.engine.op == op and case.engine.fp16_inside and not case.invalid
        if all(np.prod(each) < 300 for each in case.input_shapes.values())
    ]
    return random.choice(cases, count) if cases else []


def result_for(case, outputs):
    backend = Canned(outputs)
    return judge(case, backend, lambda: backend)


@pytest.mark.parametrize("op", sorted(catalogue()))
def test_any_inputs_and_outputs_may_be_rounded(op):
    random, reference = np.random.default_rng(0), catalogue()[op]
    for case in small_mixed_cases(op, random, 8):
        try:
            right = reference(case.inputs(0), case.engine.attrs)
            outputs = reference(through_fp16(case.inputs(0), random), case.engine.attrs)
        except (InvalidInput, Unsupported):
            continue
        if all(outputs[name].shape == each.shape for name, each in right.items()):
            result = result_for(case, through_fp16(outputs, random))
            assert result.status == "pass", (case.id, result.reason)


@pytest.mark.parametrize("op", ["elementwise_mul", "concat", "split", "where", "relu", "scale"])
@pytest.mark.parametrize("wrong", [1.01, 1e10, np.inf, np.nan])
def test_a_wrong_number_fails_though_fp16_holds_it(op, wrong):
    random, statuses = np.random.default_rng(0), set()
    for case in small_mixed_cases(op, random, 60):
        outputs = {
            name: np.array(x) for name, x in catalogue()[op](case.inputs(0), case.engine.attrs).items()
        }
        flat = next(iter(outputs.values())).reshape(-1)
        if (places := np.flatnonzero((abs(flat) > 0.5) & (abs(flat) < 100))).size and case.data == "distinct":
            flat[places[0]] *= wrong
            statuses.add(result_for(case, through_fp16(outputs, random)).status)
    assert statuses == {"fail"}

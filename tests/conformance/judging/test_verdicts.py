"""The judge, shown outputs that are wrong by known amounts."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from conformance.backends.base import Backend, Engine, Refused
from conformance.cases.case import Case, EngineSpec
from conformance.judging.verdict import judge
from conformance.runs.options import Target
from reference.dtypes import DTYPES, bits
from reference.errors import InvalidInput

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)
UNSCALED = {"is_test": True, "dropout_prob": 0.0}


class Canned(Backend, Engine):
    def __init__(self, outputs, **traits):
        super().__init__(Target("sim"))
        self.outputs = outputs
        vars(self).update(traits)

    environment = build = None

    def run(self, inputs):
        if isinstance(self.outputs, Exception):
            raise self.outputs
        return self.outputs


def verdict(op, attrs, x, outputs, fp16_inside=False, **traits):
    backend = Canned(outputs, **traits)
    spec = EngineSpec.fitting(op, attrs, {"X": x}, fp16_inside=fp16_inside)
    return judge(Case("id", spec, {"X": x}), backend, lambda: backend)


def f32(*values):
    return np.array(values, np.float32)


@quick
@given(
    st.sampled_from(["float32", "float16", "bfloat16"]),
    st.floats(0.01, 1000),
    st.sampled_from([1, -1]),
    st.integers(-4, 4),
)
def test_arithmetic_passes_within_its_bound_and_records_the_error(dtype, size, sign, ulps):
    x = np.array([sign * size], DTYPES[dtype])
    moved = (bits(x).astype(np.int64) + ulps).astype(bits(x).dtype).view(x.dtype)
    result = verdict("dropout", UNSCALED, x, {"Out": moved})
    assert (result.status, result.accuracy.max_ulp) == ("pass" if abs(ulps) <= 1 else "fail", abs(ulps))
    assert result.accuracy.max_abs == abs(float(moved[0]) - float(x[0]))


@quick
@given(
    st.sampled_from(["float32", "float16", "bfloat16", "int32", "int64"]),
    st.binary(min_size=16, max_size=16),
    st.integers(0, 127),
)
def test_data_movement_fails_on_any_flipped_bit(dtype, memory, bit):
    x = np.frombuffer(memory, DTYPES[dtype])
    flipped = np.frombuffer((int.from_bytes(memory, "little") ^ 1 << bit).to_bytes(16, "little"), x.dtype)
    element = bit // (8 * x.itemsize)
    with np.errstate(invalid="ignore"):
        assume(not (np.isnan(x[element]) and np.isnan(flipped[element])))
    assert verdict("squeeze2", {}, x, {"Out": x.copy()}).status == "pass"
    assert [each.index for each in verdict("squeeze2", {}, x, {"Out": flipped}).mismatches] == [[element]]


@pytest.mark.parametrize(
    ("x", "got", "status"),
    [
        (f32(1e-40), f32(0), "pass"),
        (f32(0), f32(1e-40), "fail"),
        (f32(2e-38), f32(0), "fail"),
        (np.float16([3e-6]), np.float16([0]), "fail"),
        (f32(-0.0), f32(0), "pass"),
        (f32(np.finfo(np.float32).max), f32(np.inf), "fail"),
        (f32(np.inf), f32(np.nan), "fail"),
        (f32(np.nan), f32(0), "fail"),
        (f32(np.nan), f32(-np.nan), "pass"),
        (f32(1), np.float16([1]), "fail"),
        (f32(1), f32([1]), "fail"),
    ],
)
def test_the_policy_on_special_values(x, got, status):
    assert verdict("dropout", UNSCALED, x, {"Out": got}).status == status


def test_fp16_inside_is_held_to_fp16_and_only_where_it_is_allowed():
    x = f32(1.0001, 1e9)
    assert verdict("squeeze2", {}, x, {"Out": f32(1, np.inf)}, fp16_inside=True).status == "pass"
    assert verdict("squeeze2", {}, x, {"Out": f32(1.001, np.inf)}, fp16_inside=True).status == "fail"
    assert verdict("squeeze2", {}, x, {"Out": f32(1, 1e30)}, fp16_inside=True).status == "fail"
    assert verdict("squeeze2", {}, x, {"Out": f32(1, np.inf)}).status == "fail"


def top_2(x, values, indices, dtype=np.int64, attrs=(), **traits):
    outputs = {"Out": f32(*values), "Indices": np.array(indices, dtype)}
    return verdict("top_k_v2", {"k": 2, **dict(attrs)}, f32(*x), outputs, **traits).status


def test_top_k_takes_any_order_of_ties_and_nothing_else():
    assert top_2([7, 1, 7], [7, 7], [2, 0]) == top_2([7, 1, 7], [7, 7], [0, 2]) == "pass"
    assert {top_2([7, 1, 7], [7, 7], each) for each in ([0, 0], [0, -1], [0, 1], [0, 3])} == {"fail"}
    assert top_2([7, 1, 5], [5, 7], [2, 0]) == "fail"
    assert top_2([7, 1, 5], [5, 7], [2, 0], attrs={"sorted": False}) == "pass"


def test_top_k_may_rank_subnormals_as_zero_but_must_return_them_whole():
    x = [1e-40, 2e-40, 3e-40]
    assert top_2(x, x[:2], [0, 1]) == "pass"
    assert top_2(x, [0, 0], [0, 1]) == "fail"
    assert top_2([*x, 2e-38], x[:2], [0, 1]) == "fail"


def test_int32_indices_pass_only_where_there_is_no_int64():
    assert top_2([1, 2], [2, 1], [1, 0], np.int32) == "fail"
    assert top_2([1, 2], [2, 1], [1, 0], np.int32, has_int64=False) == "pass"


def test_an_output_that_is_not_judged_gives_no_pass_and_hides_no_failure():
    assert top_2([1, 2], [2, 1], [9, 9], not_judged=("Indices",)) == "unsupported"
    assert top_2([1, 2], [2, 2], [9, 9], not_judged=("Indices",)) == "fail"


@pytest.mark.parametrize(
    ("raised", "by", "on_valid"),
    [
        (InvalidInput("no"), "InvalidInput", "fail"),
        (Refused("assertion", "no"), "assertion", "fail"),
        (Refused("TensorRT", "no"), "TensorRT", "error"),
    ],
)
def test_a_rejection_passes_an_invalid_case_only(raised, by, on_valid):
    rejected = verdict("squeeze2", {"axes": [3]}, f32(1), raised)
    assert (rejected.status, rejected.rejected_by, rejected.invalid) == ("pass", by, True)
    assert verdict("squeeze2", {}, f32(1), raised).status == on_valid


def test_training_mode_must_be_declined():
    assert verdict("dropout", {"dropout_prob": 0.0}, f32(1), {"Out": f32(1)}).status == "fail"

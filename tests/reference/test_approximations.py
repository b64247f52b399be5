"""The simulator rounds correctly, so only this shows that a bound admits what a GPU's intrinsics give."""

import numpy as np
import pytest

from conformance.cases.case import Case, EngineSpec
from conformance.cases.data import Recipe
from conformance.judging.verdict import judge
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from tests.conformance.judging.test_verdicts import Canned


def on_the_circle(function, x, error):
    """The hardware truncates x / 2 pi to fp32, and looks up what is left of a turn."""
    turns = x * float(np.float32(0.5 / np.pi))
    truncated = (turns.view(np.int64) & -(2**29)).view(np.float64)
    return np.clip(function(2 * np.pi * np.fmod(truncated, 1)).round(12) + error * 2**-21.19, -1, 1)


def fast_exp(x, error):
    return np.exp2((x * np.log2(np.e)).astype(np.float32), dtype=np.float64) * (1 + error * 2**-23)


def fast_softplus(x, error):
    total = (1 + fast_exp(-abs(x), error)).astype(np.float32).astype(np.float64)
    return np.maximum(x, 0) + np.log(total) + error * 2**-21.41 * (total > 1)


def fast_tanh(x, error):
    return np.tanh(x) * (1 + error * 2**-11 * (abs(x) < 10))


KERNELS = {
    "sin": lambda x, error: on_the_circle(np.sin, x, error),
    "cos": lambda x, error: on_the_circle(np.cos, x, error),
    "tan": lambda x, error: on_the_circle(np.sin, x, error) / on_the_circle(np.cos, x, -error),
    "elu": lambda x, error: np.where(x < 0, fast_exp(x, error) - 1, x),
    "softplus": fast_softplus,
    "logsigmoid": lambda x, error: -fast_softplus(-x, error),
    "mish": lambda x, error: x * fast_tanh(fast_softplus(x, error), error),
    "tanh_shrink": lambda x, error: x - fast_tanh(x, error),
    "stanh": lambda x, error: 1.7159 * fast_tanh(0.67 * x, error),
}


def status(op, dtype, kind, error):
    inputs = {"X": Recipe(dtype).drawn(kind, (20_000,), op, {})}
    with np.errstate(all="ignore"):
        backend = Canned({"Out": KERNELS[op](inputs["X"].astype(np.float64), error).astype(DTYPES[dtype])})
    return judge(Case("id", EngineSpec.fitting(op, {}, inputs), inputs), backend, lambda: backend).status


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("op", KERNELS)
def test_the_documented_error_passes(op, dtype):
    for kind in ("distinct", "bits"):
        assert [status(op, dtype, kind, error) for error in (-1, 0, 1)] == ["pass"] * 3, kind


@pytest.mark.parametrize("op", KERNELS)
def test_eight_times_as_much_fails(op):
    assert status(op, "float32", "distinct", 8) == "fail"


@pytest.mark.parametrize(("dtype", "pattern"), [("float16", 0x7C01), ("float64", 0x7FF0_0000_0000_0001)])
def test_a_signalling_nan_is_as_any_other_in_a_power(dtype, pattern):
    nans = np.full(3, pattern, f"u{DTYPES[dtype].itemsize}").view(dtype)
    power = catalogue()["elementwise_pow"]
    for x, y in ((nans, np.zeros(3, dtype)), (np.ones(3, dtype), nans)):
        assert power({"X": x, "Y": y}, {})["Out"].tolist() == [1, 1, 1]

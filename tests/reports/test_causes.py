import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.causes import MAX_CAUSES, group
from tests.reports.made_up_runs import pad3d_matrix, result, run
from tests.reports.report_commands import Commands


def ndhwc(case):
    return case.attrs["data_format"] == "NDHWC"


@pytest.mark.parametrize(
    ("fails", "lines"),
    [
        (ndhwc, ["every pad3d with data_format=NDHWC: 192 fail"]),
        (lambda case: True, ["every pad3d: 384 fail"]),
        (lambda case: case.mode == "reflect_ndhwc", ["every pad3d with op_mode=reflect_ndhwc: 48 fail"]),
        (
            lambda case: (case.dtype, case.shape_mode, case.data) == ("fp16", "dynamic", "nan"),
            ["every pad3d with data=nan and dtype=fp16 and shape_mode=dynamic: 32 fail"],
        ),
        (
            lambda case: ndhwc(case) or case.attrs["mode"] == "circular",
            ["every pad3d with data_format=NDHWC: 192 fail", "every pad3d with mode=circular: 48 fail"],
        ),
        (
            lambda case: ndhwc(case) and not case.id.endswith("fp32-static-2x3x4x5x1-nan"),
            ["188 of 192 pad3d with data_format=NDHWC: 188 fail"],
        ),
    ],
)
def test_many_failures_read_as_their_causes(tmp_path, fails, lines):
    printed = Commands(tmp_path).report(run(pad3d_matrix(fails)))
    assert re.findall(r"^  (\S.*pad3d.*: \d+ fail)$", printed, re.MULTILINE) == lines


def test_rejected_invalid_cases_and_known_failures_are_no_counter_examples():
    same = {"attrs": {"data_format": "NDHWC"}}
    others = [result("pad3d-i", invalid=True, **same), result("pad3d-k", "fail", expectation="known", **same)]
    (cause,) = group(pad3d_matrix(ndhwc) + others)
    assert cause.description == "every pad3d with data_format=NDHWC"


def test_a_crash_is_a_cause_apart_and_rank_is_a_trait():
    ranks = [result(f"pad3d-{n}", "crash", input_shapes={"X": [n + 1]}) for n in range(3)]
    assert [cause.headline for cause in group(pad3d_matrix(ndhwc) + ranks)] == [
        "every pad3d with data_format=NDHWC: 192 fail",
        "every pad3d with rank(X)=1: 3 crash",
    ]


def meets(case, condition):
    name, value = condition.split("=")
    traits = {"dtype": case.dtype, "shape_mode": case.shape_mode, "data": case.data, "shape": case.shape}
    return str((traits | {"op_mode": case.mode} | case.attrs)[name]) == value


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(), inside=st.floats(0, 1), outside=st.floats(0, 1))
def test_each_failure_is_in_one_cause_and_every_claim_is_true(seed, inside, outside):
    draw = random.Random(seed).random
    results = pad3d_matrix(lambda case: draw() < (inside if ndhwc(case) else outside), shapes=2)
    causes = group(results)
    assert len(causes) <= MAX_CAUSES + 1
    grouped = sorted(case.id for cause in causes for case in cause.results)
    assert grouped == sorted(case.id for case in results if case.unexpected)
    for cause in causes:
        matching = [case for case in results if all(meets(case, each) for each in cause.conditions)]
        assert {case.id for case in cause.results} <= {case.id for case in matching}
        passing = sum(case.status == "pass" for case in matching)
        assert cause.exceptions == passing
        assert not (cause.description.startswith("every") and passing)

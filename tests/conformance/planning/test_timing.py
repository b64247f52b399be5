"""The engines that exist to be timed."""

import shlex

import pytest

from conformance.ops import records
from conformance.planning import plans, timing
from conformance.planning.matrix import built_in_cases, timing_cases
from reports.diff import compare
from reports.reading import read_runs
from reports.targets import targets_of
from reports.timing import is_only_for_timing
from tests.conformance.backends.test_latency import POSING

SELECTION = ["--op=squeeze2", "--dtype=fp32", "--jobs=1", "-k", "static-model"]
POSING_ALONE = POSING.partition("@converter")[0] + 'converter("squeeze2")(squeeze2)'


@pytest.mark.parametrize("op", [op for op, record in records().items() if timing.wanted(record)])
def test_every_value_is_timed_if_it_can_be(op):
    record = records()[op]
    rows = plans.read_timed(record)
    assert timing.extended(record, plans.read(record), rows) == rows, "run: python -m conformance.planning"


def test_each_mode_of_pad3d_is_timed_at_its_models_size():
    cases = [each for each in built_in_cases(["pad3d"]) + timing_cases(["pad3d"]) if each.timed]
    assert {each.engine.attrs["mode"] for each in cases} == {"constant", "reflect", "replicate", "circular"}
    assert {each.engine.attrs["data_format"] for each in cases} == {"NCDHW", "NDHWC"}
    assert any("Paddings" in each.engine.inputs for each in cases)
    assert {each.inputs(0)["X"].size for each in cases} == {16 * 8 * 14 * 14}


def test_each_has_one_static_case_at_the_default_optimisation_level():
    cases = timing_cases()
    assert len({each.id for each in cases}) == len(cases)
    for case in cases:
        assert case.timed
        assert is_only_for_timing(case.id), case.id
        assert case.engine.optimization_level is None
        assert case.engine.dtype_label == records()[case.engine.op].main_dtypes[0]


def test_only_a_run_that_times_or_names_them_has_them_and_either_may_be_the_baseline(command):
    extras = {each.id for each in timing_cases(["squeeze2"])}
    extra = min(extras)
    posing = f"--converters={command.write('c.py', POSING_ALONE)}"

    def run(*options):
        done = command(posing, *options)
        assert done.status == 0, done.output
        return {each["id"]: each for each in done.results}, targets_of(read_runs(done.out / "results.json"))

    (usual, without), (timed, with_them) = run(*SELECTION), run(*SELECTION, "--latency")
    assert timed.keys() - usual.keys() == extras
    assert all(timed[each]["latency"] for each in extras)
    rerun = shlex.split(timed[extra]["rerun"])
    assert list(run(*rerun[rerun.index("--op") : rerun.index("--out")])[0]) == [extra]
    assert {each.kind for each in compare(with_them, without)[0].changes} == {"new"}
    (diff,) = compare(without, with_them)
    assert (diff.changes, diff.timings_not_compared) == ([], {"timed only in the baseline": len(extras) + 1})

"""What `trtconform ops` promises, for every op."""

import functools
import itertools
from dataclasses import replace

import pytest

from conformance.ops import records
from conformance.planning import planner, plans
from conformance.planning.matrix import cases_of
from conformance.planning.needs import every_combination, every_value, image_rows
from conformance.planning.record import AXES
from conformance.planning.validity import checked
from conformance.siblings import ROOT
from reference.catalogue import catalogue
from tests.conformance.planning import mutants

every_op = pytest.mark.parametrize("op", records())
cases = functools.lru_cache(1)(lambda op: list(cases_of(records()[op])))
EXTEND = "run: python -m conformance.planning"


def shapes_in(case):
    """The inputs', or the outputs' where the op needs no input."""
    op = catalogue()[case.engine.op]
    if op.required_inputs:
        return case.input_shapes.values()
    return [each.shape for each in op(case.inputs(0), case.engine.attrs).values()]


def test_an_op_is_a_reference_a_converter_and_a_record_of_one_family():
    families = [
        {each.name for each in (ROOT / name / "ops").glob("*.py")}
        for name in ("reference", "converters", "conformance")
    ]
    assert families[0] == families[1] == families[2]
    assert set(records()) == set(catalogue()) == {each.stem for each in plans.FOLDER.iterdir()}


@every_op
def test_every_valid_combination_is_in_an_engine_with_the_fewest_caveats(op):
    record, fewest = records()[op], {}
    for planned in plans.read(record):
        for values in every_combination(record, planned.row.labels.items()):
            fewest[values] = min(planned.caveats, fewest.get(values, 9))
    for values in every_combination(record, every_value(record)):
        tries = 10 if values not in fewest else 2 * (fewest[values] > 1)
        for other in mutants.random_rows(record, values, tries):
            assert other.caveats >= fewest.get(values, 9), f"{values} is in {other.row.unusual}: {EXTEND}"


@every_op
def test_each_value_is_the_only_unusual_one_of_an_image(op):
    planned = [each.row.labels for each in plans.read(records()[op])]
    assert not [
        row.unusual for row in image_rows(records()[op]) if row.labels not in planned and checked(row)
    ], EXTEND


@every_op
def test_every_rank_is_met_and_every_axis_is_long(op):
    record = records()[op]
    usual, narrowest = record.main_dtypes[0], record.main_dtypes[-1]
    valid = [case for case in cases(op) if not case.invalid and case.engine.dtype_label == usual]
    rows = [each.row for each in plans.read(record)]
    assert {row.rank for row in rows} == set(record.all_factors["rank"].values())
    long_axes = {
        axis
        for row in rows
        if row.labels["shape"].startswith("long") and row.labels["dtype"] == narrowest
        for axis, size in enumerate(row.shape)
        if isinstance(size, tuple) and size[1] > 2048 and size[1] % 2
    }
    assert long_axes == set(range(max(row.rank for row in rows)))
    assert any(size > 2048 for case in valid for shape in shapes_in(case) for size in shape)


@pytest.mark.parametrize("op", [op for op, record in records().items() if not record.axes])
def test_a_rank_that_the_record_leaves_out_is_invalid(op):
    record = records()[op]
    for rank in set(range(7)) - set(record.ranks):
        assert not list(mutants.random_rows(replace(record, ranks=[rank]), (), 6)), rank


@every_op
def test_each_precision_has_an_engine_at_the_default_optimisation_level(op):
    valid = [case.engine for case in cases(op) if not case.invalid]
    at_default = {each.dtype_label for each in valid if each.optimization_level is None}
    assert at_default == {each.dtype_label for each in valid} - {"fp64", "int8"}
    floats = {"fp32", "fp16", "mixed", "bf16"} & records()[op].all_factors["dtype"].keys()
    timed = {case.engine.dtype_label for case in cases(op) if case.timed}
    assert timed == floats | set(records()[op].main_dtypes)


@pytest.mark.parametrize(
    "op", [op for op, each in records().items() if each.factors and each.reference.attributes]
)
def test_a_sample_of_generated_mutants_is_caught(op):
    caught, survivors = mutants.outcome(op, sample=5)
    assert (survivors, caught) == ([], 5), EXTEND


@every_op
def test_no_planned_engine_has_changed_its_id_or_its_inputs(op):
    """To try another value, give it another label. Users' baselines and expectations hold these ids."""
    record = records()[op]
    lines = [*map(plans.line_of, plans.read(record)), *map(plans.timed_line_of, plans.read_timed(record))]
    assert sorted(lines) == sorted(plans.path_of(record).read_text().splitlines(keepends=True))


def test_a_further_value_and_a_further_factor_only_add_cases():
    def spelled(plan):
        every = itertools.chain.from_iterable(each.setup.cases() for each in plan)
        return {case.id: (case.engine.full_attrs, case.inputs(0)["X"].tobytes()) for case in every}

    record = records()["softmax"]
    factors = {
        "axis": {**dict(list(AXES.items())[:3]), "axis3": 3, **AXES},
        "use_cudnn": {"": True, "plain": False},
    }
    grown = replace(record, factors=factors, data=("distinct", "tiny", *record.data[1:]))
    before, after = spelled(plans.read(record)), spelled(planner.extended(grown, plans.read(grown)))
    assert all(after[key] == each for key, each in before.items())
    assert any("axis3_plain" in each for each in after)

"""The built-in matrix covers what it says, and the references and converters hold on all of it."""

import collections
import hashlib
import itertools
import re

import pytest

from conformance.cases import by_engine
from conformance.data import generate, kinds
from conformance.matrix import built_in_cases
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from reference.errors import InvalidInput, Unsupported

CASES = built_in_cases()
ENGINES = by_engine(CASES)
WIDE_OPS = ("dropout", "pad3d", "squeeze2", "top_k", "top_k_v2")
"""The ops that meet every kind of data in every mode."""


def test_ids_are_unique_and_each_picks_one_case_with_k():
    ids = sorted(case.id.lower() for case in CASES)
    assert all(re.fullmatch(r"[a-z0-9_.-]+", each) for each in ids)
    assert not [a for a, b in itertools.pairwise(ids) if b.startswith(a)]


def test_the_references_reject_exactly_the_invalid_cases():
    def is_rejected(case):
        try:
            catalogue()[case.engine.op](case.inputs(0), case.engine.attrs)
        except (InvalidInput, Unsupported) as error:
            return isinstance(error, InvalidInput)
        return False

    one_of_each_shape = {(case.engine, case.shape): case for case in CASES}.values()
    assert not [case.id for case in one_of_each_shape if is_rejected(case) != case.invalid]


@pytest.mark.parametrize("op", catalogue())
def test_modes_dtypes_and_shape_modes_cross_fully_and_the_rest_pairwise(op):
    own = [case for case in CASES if case.engine.op == op and not case.invalid]
    main_modes = {case.mode for case in own if case.timed}
    dtypes = {case.engine.dtype_label for case in own if case.timed}
    shape_modes = {"static", "dynamic", "implicit"}
    assert dtypes >= {"fp32", "fp16", "mixed", "bf16"}
    triples = {(case.mode, case.engine.dtype_label, case.engine.shape_mode) for case in own}
    assert triples >= set(itertools.product(main_modes, dtypes, shape_modes))
    shapes = {"odd", "ones", "empty", "model"}
    pairs = {(case.shape.partition(".")[0], case.engine.dtype_label) for case in own}
    assert pairs >= set(itertools.product(shapes, dtypes))
    data = {
        (case.data, each)
        for case in own
        for each in (case.mode, case.engine.shape_mode, case.shape.partition(".")[0])
    }
    wanted, crossed_with = set(kinds("float32")), main_modes | shape_modes | shapes - {"empty"}
    if op not in WIDE_OPS:
        # Sums leave out data whose result depends on their order, and implicit batch lacks some layers.
        wanted, crossed_with = {"distinct", "negative", "zeros"}, crossed_with - {"implicit"}
    assert data >= set(itertools.product(wanted, crossed_with))
    assert {case.shape.partition(".")[2] for case in own if case.engine.shape_mode == "dynamic"} >= {
        "min",
        "opt",
        "max",
        "mid",
    }


def test_an_engine_runs_ten_inputs_unless_it_is_empty_or_must_be_turned_down():
    few = [group for group in ENGINES if len(group) < 10 and group[0].engine.op in WIDE_OPS]
    assert all(len(group) == 1 or group[0].shape.startswith(("empty", "hollow")) for group in few)
    assert len(CASES) > 10 * len(ENGINES)


def test_data_is_the_same_everywhere():
    digest = hashlib.sha256()
    for dtype in ("float32", "float16", "bfloat16", "int32", "int64", "bool"):
        for kind in kinds(dtype):
            array = generate(kind, dtype, (7, 11), "key")
            assert (array.dtype, array.shape) == (DTYPES[dtype], (7, 11))
            digest.update(array.tobytes())
    assert digest.hexdigest()[:16] == "0f55d567d6ae2ca8"


def test_data_follows_the_seed():
    case = next(case for case in CASES if case.timed)
    assert case.inputs(0)["X"].tobytes() == case.inputs(0)["X"].tobytes() != case.inputs(1)["X"].tobytes()


def test_paddle_agrees_with_the_references_on_the_whole_matrix(command):
    pytest.importorskip("paddle")
    done = command("--backend=paddle")
    assert done.status == 0, done.output
    passed = collections.Counter(each["op"] for each in done.results if each["status"] == "pass")
    assert all(
        passed[op] > total / 2 for op, total in collections.Counter(c.engine.op for c in CASES).items()
    )


def test_weights_follow_the_seed():
    case = next(case for case in CASES if case.engine.op == "conv2d")
    first, again, other = (case.inputs(seed)["Filter"].tobytes() for seed in (0, 0, 1))
    assert first == again != other

import itertools
import random

import pytest

from conformance.cases.case import op_in
from conformance.ops import records
from conformance.planning.matrix import built_in_cases, vocabulary_of
from conformance.runs.keywords import Keyword
from conformance.runs.options import Scope, Target
from conformance.runs.selection import plan
from reference.catalogue import catalogue
from tests.lines import IDENTITY
from tests.reports.report_commands import trtconform


def test_building_a_part_of_the_matrix_loses_no_case_of_an_op_and_keeps_their_order(ids):
    """--op would drop the cases that an op had in a second module."""
    by_op = {op: list(group) for op, group in itertools.groupby(ids, op_in)}
    for ops in [*([op] for op in catalogue()), ["top_k", "relu"], ["cumsum", "relu"]]:
        wanted = [each for op in by_op if op in ops for each in by_op[op]]
        assert wanted
        assert [case.id for case in built_in_cases(ops) if case.engine.op in ops] == wanted
    assert len(built_in_cases(["relu"])) < len(ids) / 5


def test_an_unknown_op_beside_a_known_one_is_refused_with_every_choice(tmp_path):
    done = trtconform("run", "--op=relu", "--op=pad4d", "--out", tmp_path)
    assert (done.exit_code, "pad4d matches no case" in done.output, "pad3d" in done.output) == (2, True, True)


def test_op_may_leave_out_the_ops_of_the_converters(command):
    converters = command.write("c.py", IDENTITY)
    done = command("--converters", converters, "--op=squeeze2", "-k", "listed-fp32-static-model-distinct")
    assert (done.status, done.statuses) == (0, ["pass"]), done.output


@pytest.fixture(scope="module")
def ids():
    return [case.id for case in built_in_cases()]


@pytest.mark.parametrize(
    ("keyword", "selects"),
    [
        ("PAD3D and not implicit", lambda each: "pad3d" in each and "implicit" not in each),
        ("circular_nd or ueeze2-lis", lambda each: "circular_nd" in each or "ueeze2-lis" in each),
        ("not (not 3d-refl or fp32)", lambda each: "3d-refl" in each and "fp32" not in each),
        ("unpadded.max-nan", lambda each: "unpadded.max-nan" in each),
        ("top_k and lone_n", lambda each: "top_k" in each and "lone_n" in each),
        ("no_such_case", lambda each: False),
    ],
    ids=["capitals", "or", "not", "point", "data", "nothing"],
)
def test_a_keyword_makes_a_part_of_the_matrix_and_selects_what_it_would_of_the_whole(ids, keyword, selects):
    planned = plan(Target("sim"), Scope(), keyword)
    assert [case.id for case in planned.cases] == list(filter(selects, ids))
    assert len(planned.all_ids) < len(ids) / 5


def test_no_piece_of_an_id_rules_out_its_op(ids):
    chance, vocabularies = random.Random(0), {op: vocabulary_of(each) for op, each in records().items()}
    for case_id in chance.sample(ids, 2000):
        start, end = sorted(chance.sample(range(len(case_id) + 1), 2))
        op, piece, other = op_in(case_id), case_id[start:end], chance.choice(ids)
        keyword = piece if other == case_id else f"{piece} and not {other}"
        if piece not in ("and", "or", "not"):
            assert Keyword(keyword).may_match(f"{op}-", vocabularies[op]), keyword


def test_a_dtype_that_only_other_ops_have_selects_nothing_and_is_not_refused():
    assert plan(Target("sim"), Scope(dtype=["bool"]), "softmax-default").cases == []

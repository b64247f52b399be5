from conformance.planning.matrix import built_in_cases
from reference.catalogue import catalogue
from tests.lines import IDENTITY
from tests.reports.report_commands import trtconform


def test_building_a_part_of_the_matrix_loses_no_case_of_an_op_and_keeps_their_order():
    """--op would drop the cases that an op had in a second module."""
    whole = built_in_cases()
    for ops in [*([op] for op in catalogue()), ["top_k", "relu"], ["cumsum", "relu"]]:
        wanted = [case.id for case in whole if case.engine.op in ops]
        assert wanted
        assert [case.id for case in built_in_cases(ops) if case.engine.op in ops] == wanted
    assert len(built_in_cases(["relu"])) < len(whole) / 5


def test_an_unknown_op_beside_a_known_one_is_refused_with_every_choice(tmp_path):
    done = trtconform("run", "--op=relu", "--op=pad4d", "--out", tmp_path)
    assert (done.exit_code, "pad4d matches no case" in done.output, "pad3d" in done.output) == (2, True, True)


def test_op_may_leave_out_the_ops_of_the_converters(command):
    converters = command.write("c.py", IDENTITY)
    done = command("--converters", converters, "--op=squeeze2", "-k", "listed-fp32-static-model-distinct")
    assert (done.status, done.statuses) == (0, ["pass"]), done.output

import pytest

from tests.lines import IDENTITY, line, tensor

UPSCALE = "dropout-upscale_p30-fp32-static-model-distinct"


def test_a_users_own_folder_named_converters_works(entry_point):
    entry_point.write("converters/__init__.py", "NAME = 'X'")
    entry_point.write(
        "converters/context.py", "def identity(ctx, x):\n    return ctx.network.add_identity(x).get_output(0)"
    )
    entry_point.write("converters/late.py", "SLOT = 'Out'")
    entry_point.write("converters/test_mine.py", "raise ImportError('not a converter')")
    entry_point.write("reports/__init__.py", "")
    entry_point.write(
        "converters/ops/dropout.py",
        """
from conformance import converter
from converters import NAME
from ..context import identity

@converter("dropout")
def dropout(ctx, inputs, attrs):
    from converters.late import SLOT
    return {SLOT: identity(ctx, inputs[NAME])}
""",
    )
    done = entry_point(
        "--converters=converters", "-k", f"{UPSCALE} or dropout-downgrade_p30-fp32-static-model_scaled-ties"
    )
    assert done.statuses == ["pass", "fail"], done.output


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_installed", "c.py, line 1: cannot be imported: ModuleNotFoundError"),
        ("def broken(:", "SyntaxError"),
        ("x = 1", "c.py defines no converter"),
        (IDENTITY.replace('("dropout")', ""), "takes the name of the op"),
        (IDENTITY.replace('"dropout"', '"dropuot"'), "did you mean 'dropout'?"),
        (IDENTITY + IDENTITY.replace("def dropout", "def again"), "dropout has two converters"),
    ],
    ids=["import", "syntax", "none", "bare_decorator", "misspelt", "twice"],
)
def test_a_bad_file_is_named_with_its_cause(command, source, cause):
    done = command("--converters", command.write("c.py", source), "-k", UPSCALE)
    assert (done.status, cause in done.output, "c.py" in done.output) == (2, True, True), done.output


def test_a_wrong_return_value_is_an_error_even_on_an_invalid_case(command):
    returned = [
        "None",
        "inputs['X']",
        "{'out': inputs['X']}",
        "{'Out': ctx.network.add_identity(inputs['X'])}",
    ]
    source = IDENTITY.rpartition("return")[0] + f"return eval({returned!r}[attrs['seed']])"
    cases = "".join(
        line("dropout", {"seed": i, "dropout_prob": 2}, tensor([1])) for i in range(len(returned))
    )
    done = command("--converters", command.write("c.py", source), "--cases", command.write("c.jsonl", cases))
    assert done.statuses == ["error"] * 4
    causes = [
        "returned NoneType",
        "returned ITensor",
        "returned ['out'], not ['Out']",
        "gave IIdentityLayer for Out",
    ]
    for result, cause in zip(done.results, causes, strict=True):
        assert "c.py: the dropout converter " + cause in result["reason"]


def test_a_new_op_is_judged_by_given_outputs_and_never_passes_without(command):
    x = tensor([1, 2])
    cases = [line("my_copy", {}, x, outputs={"Out": each}) for each in (x, tensor([1, 3]))] + [
        line("my_copy", {}, x)
    ]
    source = command.write("c.py", IDENTITY.replace('"dropout"', '"my_copy"'))
    done = command("--converters", source, "--cases", command.write("c.jsonl", "".join(cases)))
    assert done.statuses == ["pass", "fail", "unsupported"]


def test_declining_everything_fails_the_run(entry_point):
    source = IDENTITY.rpartition("return")[0] + "raise __import__('conformance').Unsupported('not yet')"
    done = entry_point(f"--converters={entry_point.write('c.py', source)}", "-k", UPSCALE)
    assert (done.status, done.statuses) == (1, ["unsupported"])


def test_converters_that_no_case_would_run_are_an_error(command):
    cases = command.write("c.jsonl", line("squeeze2", {}, tensor([1])))
    done = command("--converters", command.write("c.py", IDENTITY), "--cases", cases)
    assert (done.status, "no case has the op dropout" in done.output) == (2, True)

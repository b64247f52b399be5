"""What a converter does stays with its own case."""

import os

import pytest

from tests.conformance.execution.test_isolation import faulty_options, is_alive, wait_until
from tests.lines import line, named_dropouts, tensor

WRAPS = """
from conformance import built_in_converter, converter

@converter({op!r})
def convert(ctx, inputs, attrs):
    {before}
    outputs = built_in_converter({op!r})(ctx, inputs, attrs)
    {after}
    return outputs
"""


def wrapping(command, op, before="pass", after="pass"):
    return "--converters", command.write("c.py", WRAPS.format(op=op, before=before, after=after)), "--op", op


@pytest.mark.parametrize(
    ("edit", "status"),
    [({"before": 'attrs["axis"].reverse()'}, "fail"), ({"after": 'attrs["axis"].clear()'}, "pass")],
)
def test_an_edit_to_an_attribute_reaches_no_reference(command, edit, status):
    done = command(*wrapping(command, "transpose2", **edit), "-k", "fp32-static-model")
    assert len(done.results) > 1
    assert set(done.statuses) == {status}, done.output


def test_an_edit_to_a_weight_reaches_no_reference(command):
    inputs = {"W": tensor([[1.0], [2.0]]), "Ids": tensor([1], "int32")}
    cases = command.write("c.jsonl", line("lookup_table_v2", {}, None, inputs=inputs))
    done = command(*wrapping(command, "lookup_table_v2", 'inputs["W"][:] = 7'), "--cases", cases)
    assert [each["reason"].partition(";")[0] for each in done.results] == ["Out[0, 0] is 7.0, expected 2.0"]


def test_wrapping_an_unknown_op_names_the_near_one():
    from conformance import built_in_converter

    with pytest.raises(LookupError, match="did you mean 'conv2d'"):
        built_in_converter("conv2")


def test_changes_to_the_process_are_undone(command):
    changes = [
        "sys.stdout.close()",
        "sys.stderr.close()",
        "os.close(1)",
        "sys.stdout = None",
        "os.chdir('/')",
        "sys.setrecursionlimit(60)",
        "__import__('numpy').seterr(all='raise')",
        "__import__('warnings').simplefilter('error')",
    ]
    check = (
        "print('still here', file=sys.stderr); open('c.jsonl').close(); __import__('numpy').float32(1) / 0\n"
        "assert sys.getrecursionlimit() > 60"
    )
    statements = {f"s{place}": each for place, each in enumerate(x for c in changes for x in (c, check))}
    done = command(*faulty_options(command, statements), "--jobs=1")
    assert done.statuses == ["pass"] * len(statements), done.output


def test_any_exception_is_an_error_that_names_it(entry_point):
    statements = {
        "Skipped: could not import 'absent'": "__import__('pytest').importorskip('absent')",
        "KeyboardInterrupt": "raise KeyboardInterrupt",
        "Mute": "raise type('Mute', (Exception,), {'__str__': None})()",
        "ValueError: \\udc80": "raise ValueError('\\udc80')",
        "ValueError: xxx": "raise ValueError('x' * 20_000_000)",
        "InvalidInput": "raise __import__('conformance').InvalidInput('InvalidInput' * 2_000_000)",
    }
    done = entry_point(*faulty_options(entry_point, statements), "--jobs=1")
    assert done.statuses == ["error"] * 5 + ["fail"], done.output
    assert all(each["name"] in each["reason"] for each in done.results)
    assert max(len(done.output), *(each.stat().st_size for each in entry_point.out.iterdir())) < 200_000


def test_a_skip_on_import_stops_the_run(command):
    mine = command.write("c.py", "import pytest\npytest.importorskip('absent')")
    done = command("--converters", mine, "--cases", command.write("c.jsonl", named_dropouts("a")))
    assert (done.status, "line 2: cannot be imported: Skipped" in done.output) == (2, True), done.output


def test_a_deep_hang_is_a_timeout_and_talk_of_one_is_not(command):
    name = "f" * 200
    source = f"def {name}(n): return {name}(n - 1) if n else time.sleep(600)\n{name}(150)"
    statements = {
        "deep": f"exec({source!r}, globals())",
        "talk": "print('Timeout (0:00:02)!', flush=True); os._exit(1)",
    }
    done = command(*faulty_options(command, statements), "--case-timeout=2", "--jobs=1")
    assert done.statuses == ["timeout", "crash"], done.output
    assert "most recent call first" in done.results[0]["log"]


@pytest.mark.parametrize(
    ("ending", "status"), [("time.sleep(600)", "timeout"), ("os.abort()", "crash"), ("pass", "pass")]
)
def test_a_child_process_ends_with_its_worker(command, ending, status):
    forks = f"child = os.fork() or time.sleep(600); pathlib.Path('pid').write_text(str(child)); {ending}"
    done = command(*faulty_options(command, {"a": forks}), "--case-timeout=2")
    assert done.statuses == [status], done.output
    wait_until(lambda: not is_alive((command.folder / "pid").read_text()))


NOTES_ITS_THREADS = """
import os, pathlib
from conformance import built_in_converter, converter

converter("relu")(built_in_converter("relu"))
pathlib.Path(f"threads-{os.environ.get('OPENBLAS_NUM_THREADS')}").touch()
"""


def test_workers_share_the_cores_out_among_their_blas_threads(command, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    converters = command.write("c.py", NOTES_ITS_THREADS)
    assert command(f"--converters={converters}", "--jobs=2", "-k", "relu-default-fp32-static-odd").status == 0
    assert (command.folder / f"threads-{max(1, len(os.sched_getaffinity(0)) // 2)}").exists()

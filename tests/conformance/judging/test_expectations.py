import sys

import pytest
from typer.testing import CliRunner

from conformance.cli import app
from conformance.judging.expectations import Entry, Expectations, built_in
from conformance.planning.matrix import built_in_cases
from reports.results import Environment
from tests.lines import IDENTITY
from tests.reports.made_up_runs import result

SELECTION = ["--op=dropout", "-k", "p30-fp32-static-model and ties"]
DOWNGRADE = (
    '[[expect]]\ncases = "dropout-{downgrade,other}_p??-*"\nstatus = "fail"\nreason = "Never scales."\n'
)


def run(entry_point, expectations, selection=SELECTION):
    files = [
        f"--converters={entry_point.write('c.py', IDENTITY)}",
        f"--expectations={entry_point.write('e.toml', expectations)}",
    ]
    return entry_point(*files, *selection)


def test_a_known_failure_keeps_its_status_and_passes_the_run(entry_point):
    done = run(entry_point, "\ufeff" + DOWNGRADE.replace("\n", "\r\n"))
    assert (done.status, done.statuses) == (0, ["pass", "fail"]), done.output
    assert "Never scales." in done.output


def test_an_expected_failure_that_passes_fails_the_run(entry_point):
    done = run(entry_point, DOWNGRADE.replace("other", "upscale"))
    assert (done.status, [each.get("unexpected") for each in done.results]) == (1, [True, None])


@pytest.mark.parametrize(
    "more", ['backend = "tensorrt"', 'version = ">=8.5,<9"', 'except = "*-ties"', 'settings = {tf32 = "on"}']
)
def test_an_entry_for_something_else_excuses_nothing(command, more):
    assert run(command, DOWNGRADE + more).status == 1


def test_another_status_than_the_expected_one_fails_the_run(command):
    assert run(command, DOWNGRADE.replace('"fail"', '["crash", "error"]')).status == 1


def test_an_entry_that_matches_nothing_fails_a_full_run_only(entry_point):
    stale = [f"--expectations={entry_point.write('e.toml', DOWNGRADE.replace('dropout', 'gone'))}"]
    assert entry_point(*stale, *SELECTION).status == 0
    done = entry_point(*stale, "--shard=1/900")
    assert done.status == 1
    assert "matches no case" in done.run["stale_expectations"][0]
    assert "matches no case" in done.output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOWNGRADE.replace('reason = "Never scales."', ""), "missing required field `reason`"),
        (DOWNGRADE.replace("Never scales.", " "), "the reason is empty"),
        (DOWNGRADE.replace('"fail"', '"xfail"'), "xfail"),
        (DOWNGRADE.replace('"fail"', '["fail", "pass"]'), "could never fail"),
        (DOWNGRADE + 'version = "8.5"', "is not a range"),
        (DOWNGRADE + 'backend = "trt"', "unknown backend"),
        (DOWNGRADE + 'verison = "<9"', "unknown field"),
        (DOWNGRADE.replace("}", ""), "is not a pattern"),
        (DOWNGRADE.replace("??", "{a,b}" * 40), "alternatives"),
        ("[[expect]\n", "line 1"),
        pytest.param(
            "expect = " + "[" * 5000, "nested" if sys.version_info < (3, 11) else "recursion", id="nested"
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "e.toml").write_text(text)
    done = CliRunner().invoke(
        app, ["run", "--jobs=1", f"--expectations={path}", f"--out={tmp_path}", *SELECTION]
    )
    assert (done.exit_code, "e.toml" in done.output, cause in done.output) == (2, True, True), done.output


def test_no_built_in_pattern_for_a_gpu_is_stale():
    ids = [case.id for case in built_in_cases()]
    for version in ("8.5.3.1", "8.6.0", "10.0", "11.0"):
        environment = Environment("tensorrt", "measured", version)
        assert not Expectations([], environment, on_matrix=True).stale(ids), version


def test_a_reason_that_the_terminal_cannot_encode_is_escaped(command, monkeypatch):
    (command.folder / "accented.toml").write_bytes(DOWNGRADE.replace("Never", "Nie für").encode())
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = command(
        "--converters", command.write("c.py", IDENTITY), "--expectations=accented.toml", *SELECTION
    )
    assert (done.status, r"Nie f\xfcr" in done.output) == (0, True), done.output


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("pad-*", ["pad-a"]),
        ("pad*", ["pad", "pad-a", "pad3d-a"]),
        ("pad", ["pad"]),
        ("?ad-a", ["pad-a"]),
        ("*d-a", ["pad-a", "pad3d-a"]),
        ("{pad3d-a,*-b}", ["pad3d-a", "top_k-b"]),
        ("{,top_}k-?", ["top_k-b"]),
        ("pad-b", []),
    ],
)
def test_a_pattern_may_name_its_op_in_full_in_part_or_not_at_all(pattern, covered):
    ids = ["pad", "pad-a", "pad3d-a", "top_k-b"]
    known = Expectations([Entry(pattern, "fail", "Known.")], Environment("sim", "simulated", "1"), False)
    results = [result(each, "fail") for each in ids]
    for each in results:
        known.apply(each)
    assert [each.id for each in results if not each.unexpected] == covered
    assert bool(known.stale(ids)) == (not covered)


def test_the_first_entry_decides_whether_or_not_it_names_the_op():
    entries = [
        Entry("pad-*", "fail", "first", excepting="*-{b,c}"),
        Entry("*-{a,b}", "fail", "second"),
        Entry("pad-*", "fail", "third"),
    ]
    known = Expectations(entries, Environment("sim", "simulated", "1"), on_matrix=False)
    results = [result(f"pad-{each}", "fail") for each in "abc"]
    for each in results:
        known.apply(each)
    assert [each.expectation for each in results] == ["first", "second", "third"]


@pytest.mark.parametrize(("message", "status"), [("is *, expected", 0), ("has shape", 1)])
def test_a_new_fault_cannot_hide_behind_an_entry_with_a_message(entry_point, message, status):
    done = run(entry_point, f'{DOWNGRADE}message = "{message}"')
    assert (done.status, "expected fail saying 'has shape'" in done.output) == (status, bool(status))


def test_built_in_entries_have_a_message_and_one_status_in_any_order():
    entries = built_in()
    assert all(each.message and isinstance(each.status, str) for each in entries)
    ids = {case.id for case in built_in_cases() if case.data in ("distinct", "even")}
    for backend, version in [("tensorrt", "8.5.3.1"), ("sim", "1.7"), ("paddle", "3.3.1")]:
        statuses = {}
        for entry in (each for each in entries if each.applies_to(Environment(backend, "measured", version))):
            for case_id in (
                x for x in ids if any(p.match(x) for p in entry.patterns) and not entry.leaves_out(x)
            ):
                assert statuses.setdefault(case_id, entry.status) == entry.status, case_id


def test_what_a_backend_lacks_needs_no_entry_but_a_converters_own_refusal_does(command):
    declines = IDENTITY.replace("    return", "    ctx.data_type('float64')\n    return")
    done = command(
        "--converters",
        command.write("c.py", declines),
        "-k",
        "dropout-downgrade_p30-fp and static and distinct",
    )
    assert {
        each["dtype"]: each.get("unexpected", False) for each in done.results if each["dtype"] != "fp16"
    } == {"fp32": True, "fp64": False}

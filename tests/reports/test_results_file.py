import codecs
import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from reports.reading import read_runs
from reports.schema import json_schema
from tests.reports.made_up_runs import pad3d_matrix, result, run, timing
from tests.reports.report_commands import Commands, trtconform

PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/results.schema.json").read_text(encoding="utf-8"))
GOOD = msgspec.json.encode(run())
RUNS = [
    run(pad3d_matrix(lambda case: case.data == "nan", shapes=1), version="8.5.3.1", shard=(1, 2)),
    run([], complete=False),
    run([result(latency=timing(2))], backend="sim", evidence="simulated", version="1.7", stale=["x"]),
]


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


def test_the_published_schema_is_current():
    assert json_schema() == PUBLISHED, "Run: python -m reports.schema > docs/results.schema.json"


@pytest.mark.parametrize("runs", [RUNS[:1], RUNS], ids=["single", "merged"])
def test_the_schema_takes_what_is_written_and_refuses_the_rest(commands, runs):
    commands.report(*runs)
    written, validator = commands.merged(), jsonschema.Draft202012Validator(PUBLISHED)
    validator.validate(written)
    assert not validator.is_valid(written | {"schema": 2})
    assert not validator.is_valid(written | {"results": [{"id": "a", "op": "a", "status": "ok"}]})


def test_a_merge_keeps_the_top_level_and_reads_back_whole(commands):
    commands.report(*RUNS)
    merged = commands.merged()
    assert merged["schema"] == 1
    assert merged["environment"]["evidence"] == "simulated"
    assert [each["id"] for each in merged["results"]] == [each.id for one in RUNS for each in one.results]
    assert read_runs(commands.out) == RUNS


def test_a_merged_file_merges_again_and_a_file_named_twice_counts_once(commands):
    commands.report(*RUNS[:2])
    third, out = commands.save(RUNS[2]), commands.folder / "again"
    assert trtconform("report", commands.out, third, third / "results.json", "--out", out).exit_code == 0
    assert read_runs(out) == RUNS


def test_a_merged_file_that_lost_a_result_is_refused(commands):
    commands.report(*RUNS)
    merged = commands.merged()
    del merged["results"][0]
    (commands.out / "results.json").write_text(json.dumps(merged))
    done = trtconform("gate", commands.out)
    assert done.exit_code == 2
    assert "damaged merged file" in done.output


def test_report_never_overwrites_an_input(commands):
    first, second = commands.save(run()), commands.save(run(version="10.0"))
    assert trtconform("report", first, second, "--out", first).exit_code == 2
    assert trtconform("report", second, "--baseline", first, "--out", first).exit_code == 2
    assert trtconform("report", first, "--out", first).exit_code == 0
    assert (first / "results.json").read_bytes() == GOOD
    assert (first / "report.html").exists()


def test_an_out_that_is_a_file_is_an_error(commands):
    commands.out.touch()
    done = trtconform("report", commands.save(run()), "--out", commands.out)
    assert done.exit_code == 2
    assert "cannot write" in done.output


BAD_FILES = {
    "cut": (GOOD[:-20], "truncated"),
    "empty": (b"", "truncated"),
    "xml": (b"<testsuites/>", "not JSON"),
    "utf-16": (GOOD.decode().encode("utf-16"), "UTF-8"),
    "latin-1": (GOOD.replace(b"dropout-a", b"caf\xe9"), "UTF-8"),
    "deep": (b'{"a":' + b"[" * 100_000, "not JSON"),
    "array": (b"[]", "not a trtconform results file"),
    "foreign": (b'{"benchmarks": []}', "no `schema`"),
    "no results": (b'{"schema": 1}', "no `results`"),
    "no environment": (b'{"schema": 1, "results": []}', "environment"),
    "newer": (b'{"schema": 2, "results": {}}', "schema 2, newer"),
    "status": (GOOD.replace(b'"pass"', b'"ok"'), "results[0]: Invalid enum value 'ok'"),
}


@pytest.mark.parametrize("command", ["gate", "report"])
@pytest.mark.parametrize(("content", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_an_error_that_names_it_and_the_cause(tmp_path, command, content, cause):
    file = tmp_path / "bad.json"
    file.write_bytes(content)
    done = trtconform(command, file, *(["--out", tmp_path / "out"] if command == "report" else []))
    assert done.exit_code == 2
    assert str(file) in done.output
    assert cause in done.output


def test_a_bom_and_the_fields_of_a_later_release_are_fine(tmp_path):
    later = GOOD.replace(b'"status"', b'"added": 1, "status"').replace(b'"command"', b'"added": 1, "command"')
    (tmp_path / "results.json").write_bytes(codecs.BOM_UTF8 + later)
    assert read_runs(tmp_path) == [run()]

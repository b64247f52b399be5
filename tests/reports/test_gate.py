import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.results import STATUSES
from tests.reports.made_up_runs import model_run, result, run, timed_on_h200, timing
from tests.reports.report_commands import Commands, trtconform

A, B = result("dropout-a"), result("dropout-b")
KNOWN = {"expectation": "TopK drops NaN"}


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


def assert_shut(done, *phrases):
    """Each phrase is in a reason of its own, and there is no other reason."""
    reasons = [line for line in done.output.splitlines() if line.startswith("reason: ")]
    assert done.exit_code == 1, done.output
    assert len(reasons) == len(phrases), done.output
    for phrase, reason in zip(phrases, reasons, strict=True):
        assert phrase in reason


def assert_open(done, note=""):
    assert done.exit_code == 0, done.output
    assert note in done.output
    assert "The gate is open" in done.output


def timed(median, spread=0.04, method="cuda-graph", **environment):
    return run([result("dropout-a", latency=timing(median, spread, method))], **environment)


def test_a_whole_measured_run_with_known_failures_opens_it(commands):
    results = [A, result("top_k-nan", "fail", **KNOWN), result("top_k-int32", "unsupported", **KNOWN)]
    assert_open(commands.gate(run(results)), "no baseline")


@pytest.mark.parametrize("flag", [True, False])
@pytest.mark.parametrize("status", STATUSES[1:])
def test_a_status_that_nothing_explains_shuts_it_whatever_the_flag_says(commands, status, flag):
    assert_shut(commands.gate(run([A, result("pad3d-x", status, unexpected=flag)])), f"1 {status}")


@pytest.mark.parametrize(
    ("made_up", "reason"),
    [
        (run([A, result("pad3d-x", "crash", unexpected=True, **KNOWN)]), "1 crash"),
        (run([A, result("pad3d-x", unexpected=True, **KNOWN)]), "pass unexpectedly"),
        (run(stale=["top_k-*: matches nothing"]), "stale expectation: top_k-*"),
        (run(complete=False), "incomplete"),
        (run([]), "empty"),
        (run(filters=["-k dropout"]), "filtered by -k dropout"),
        (run([A, A]), "more than one result"),
        (run(shard=(1, 2)), "missing 1 shard"),
        (run(shard=(2, 1)), "not numbered"),
        (run(backend="sim", evidence="simulated"), "simulated"),
        (run(backend="sim", evidence="measured"), "simulated"),
        (run(backend="fpga-model", evidence="modelled"), "modelled"),
        (run(backend="paddle"), "no converter was tested"),
        (run(backend="reference"), "no converter was tested"),
        (run(backend="unheard-of"), "no converter was tested"),
        (run([A, result("top_k-x", not_judged=["Indices"])]), "not judged"),
        (run([result("top_k-x", "unsupported", **KNOWN), result("top_k-y", invalid=True)]), "no valid case"),
    ],
)
def test_each_fault_shuts_it_alone_and_after_a_merge(commands, made_up, reason):
    assert_shut(commands.gate(made_up), reason)
    commands.report(made_up, run(backend="reference", version="1"))
    assert_shut(trtconform("gate", commands.out), reason)


def test_a_run_that_lost_results_is_incomplete_whatever_it_claims(commands):
    made_up = run()
    made_up.results.pop()
    assert_shut(commands.gate(made_up), "holds 1 of 2")


@pytest.mark.parametrize(
    ("key", "made_up", "note"),
    [
        ("allow_simulated", run(backend="sim", evidence="simulated"), "simulated"),
        ("allow_filtered", run(filters=["--op dropout"]), "filtered"),
        ("allow_partly_judged", run([result(not_judged=["Mask"])]), "not judged"),
    ],
)
def test_what_the_policy_allows_is_still_said(commands, key, made_up, note):
    assert_open(commands.gate(made_up, policy=f"{key} = true"), note)


def test_a_users_own_cases_may_be_unsupported_but_may_not_fail(commands):
    def gate(status, option="--cases mine.jsonl"):
        results = [A, result("pad3d-x", status, unexpected=False)]
        return commands.gate(run(results, filters=[option]), policy="allow_filtered = true")

    assert_open(gate("unsupported"))
    assert_shut(gate("fail"), "1 fail")
    assert_shut(gate("unsupported", "-k pad3d"), "1 unsupported")


def test_all_shards_open_it(commands):
    assert_open(commands.gate(run([B], shard=(2, 2)), run([A], shard=(1, 2))))


@pytest.mark.parametrize(
    "other",
    [{"shard": (1, 2)}, {"fingerprint": "f2"}, {"seed": 1}, {"version": "8.5.3.1"}, {"shard": (2, 3)}],
    ids=str,
)
def test_a_shard_of_another_run_fills_no_gap(commands, other):
    done = commands.gate(run([A], shard=(1, 2)), run([B], **{"shard": (2, 2)} | other))
    assert_shut(done, "missing 1 shard", "shard")


def test_shards_with_no_fingerprint_prove_nothing(commands):
    shards = run([A], shard=(1, 2), fingerprint=""), run([B], shard=(2, 2), fingerprint="")
    assert_shut(commands.gate(*shards), "no fingerprint")


def test_results_left_over_from_another_commit_shut_it(commands):
    assert_shut(commands.gate(run(commit="aaa"), run(version="8.5.3.1", commit="bbb")), "different commits")


@pytest.mark.parametrize("wanted", ["8", "8.6", "8.6.10", "tensorrt 8.6"])
def test_a_required_version_matches_by_leading_parts(commands, wanted):
    assert_open(commands.gate(run(version="8.6.10"), policy=f'required_versions = ["{wanted}"]'))


@pytest.mark.parametrize("wanted", ["8.5", "8.6.1", "paddle-trt 8.6", "3.3"])
def test_a_missing_required_version_shuts_it(commands, wanted):
    runs = run(version="8.6.10"), run(backend="paddle", version="3.3.0")
    assert_shut(commands.gate(*runs, policy=f'required_versions = ["{wanted}"]'), f"{wanted} is missing")


@pytest.mark.parametrize(
    ("now", "kind"),
    [
        ([], "missing"),
        ([result("dropout-b", "unsupported", **KNOWN)], "newly unsupported"),
        ([result("dropout-b", "fail", **KNOWN)], "newly failing"),
        ([result("dropout-b", not_judged=["Mask"])], "no longer judged"),
    ],
)
def test_a_case_that_passed_in_the_baseline_must_pass_unless_accepted(commands, now, kind):
    def gate(pattern):
        policy = f'allow_partly_judged = true\naccepted_changes = ["{pattern}"]'
        return commands.gate(run([A, *now]), baseline=[run([A, B])], policy=policy)

    assert_shut(gate("pad3d-*"), f"{kind}: 1 case that passed in the baseline: dropout-b")
    assert_shut(gate("{pad3d,dropout}-a"), kind)
    assert_open(gate("{pad3d,dropout}-?"), "accepted_changes covers 1 change")


def test_fixed_new_and_removed_failing_cases_keep_it_open(commands):
    before = run([result("dropout-a", "fail", **KNOWN), result("pad3d-gone", "fail", **KNOWN)])
    assert_open(commands.gate(run([A, B]), baseline=[before]))


def test_each_version_is_compared_with_its_own_baseline(commands):
    baseline = [run([A, B], version="8.5.3.1"), run([A])]
    assert_open(commands.gate(run([A]), run([A, B], version="8.5.3.1"), baseline=baseline))
    assert_shut(
        commands.gate(run([A, B]), run([A], version="8.5.3.1"), baseline=baseline), "8.5.3.1: missing"
    )


def test_runs_of_one_version_are_paired_by_their_filters(commands):
    halves = [run([A], filters=["-k a"]), run([B], filters=["-k b"])]
    assert_open(commands.gate(*halves, baseline=halves, policy="allow_filtered = true"))
    assert_shut(commands.gate(halves[0], baseline=halves, policy="allow_filtered = true"), "missing: 1 case")


def test_a_baselines_version_must_be_present_or_retired(commands):
    baseline = [run(version="8.5.3.1"), run()]
    assert_shut(commands.gate(run(), baseline=baseline), "8.5.3.1, is missing")
    assert_open(commands.gate(run(), baseline=baseline, policy='retired_versions = ["8.5"]'), "retired")


def test_an_upgrade_is_compared_with_the_version_it_retires(commands):
    done = commands.gate(run([A]), baseline=[run(version="8.5.3.1")], policy='retired_versions = ["8.5"]')
    assert_shut(done, "missing: 1 case")


@pytest.mark.parametrize("weak", [run([]), run(complete=False), run(shard=(1, 2)), run(filters=["-k a"])])
def test_a_partial_baseline_shuts_it(commands, weak):
    assert_shut(commands.gate(run(), baseline=[weak]), "baseline tensorrt 8.6.0: ")


@pytest.mark.parametrize(("before", "after"), [(timed(2), timed(2.3)), (timed(50), timed(100))])
def test_slower_beyond_threshold_and_noise_shuts_it(commands, before, after):
    assert_shut(commands.gate(after, baseline=[before]), "slower: 1 case")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (timed(2), timed(2.18)),
        (timed(2, spread=0.6), timed(2.5)),
        (timed(2), timed(2.5, spread=0.6)),
        (timed(50), timed(2)),
    ],
    ids=["under the threshold", "noisy before", "noisy after", "faster"],
)
def test_other_changes_of_latency_keep_it_open(commands, before, after):
    assert_open(commands.gate(after, baseline=[before]), "compared the latency of 1 case")


@pytest.mark.parametrize(
    ("was", "now", "median", "is_open"),
    [("a", "a", 2.4, True), ("a", "a", 3.2, False), ("a", "b", 2.4, False), ("", "", 2.4, False)],
)
def test_only_an_unchanged_network_may_be_unlucky(commands, was, now, median, is_open):
    before, after = timed(2), timed(median)
    before.results[0].latency.built_from, after.results[0].latency.built_from = was, now
    done = commands.gate(after, baseline=[before], policy="latency.required = true")
    if is_open:
        assert_open(done, "slower by the builder's luck: 1 case")
    else:
        assert_shut(done, "slower: 1 case")


def test_the_policy_sets_the_threshold(commands):
    assert_shut(
        commands.gate(timed(2.18), baseline=[timed(2)], policy="latency.threshold_percent = 5"), "+9%"
    )


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        (timed(2), timed(20, gpu="NVIDIA H200"), "was NVIDIA H100 and is NVIDIA H200"),
        (timed(2, gpu=None), timed(20, gpu=None), "not recorded"),
        (timed(2), timed(20, settings={"tactics": "all"}), "settings differ in tactics"),
        (timed(2), timed(20, method="events"), "method"),
        (timed(0), timed(20), "not positive"),
        (timed(2), run([A]), "timed only in the baseline"),
        (run([A]), timed(2), "not timed in the baseline"),
        (run([A]), run([A]), "no case is timed"),
    ],
)
def test_it_says_when_latency_could_not_be_compared(commands, before, after, why):
    assert_open(commands.gate(after, baseline=[before]), why)
    assert_shut(commands.gate(after, baseline=[before], policy="latency.required = true"), why)


def test_required_latency_needs_a_baseline(commands):
    assert_shut(commands.gate(timed(2), policy="latency.required = true"), "no baseline")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("require_versions = []", "require_versions"),
        ("[latency]\nthreshold = 5", "threshold"),
        ('allow_simulated = "false"', "allow_simulated"),
        ("required_versions = [8.10]", 'Write a version as "8.5"'),
        ('retired_versions = [""]', "retired_versions"),
        ("latency.threshold_percent = -1", "threshold_percent"),
        ("latency.threshold_percent = nan", "threshold_percent"),
        ("latency.threshold_percent = inf", "finite"),
        ("allow_simulated = yes", "line 1"),
        ('accepted_changes = ["dropout-{a"]', "is not a pattern"),
        ("", "is empty"),
        pytest.param("accepted_changes = " + "[" * 5000, "is not TOML", id="nested"),
    ],
)
def test_a_wrong_policy_is_an_error_that_names_the_cause(commands, policy, cause):
    done = commands.gate(run(), policy=policy)
    assert done.exit_code == 2
    assert cause in done.output


def test_a_policy_saved_on_windows_is_read(commands):
    assert_shut(commands.gate(run(), policy='\ufeffrequired_versions = ["10"]\r\n'), "10 is missing")


@pytest.mark.parametrize("option", ["--baseline", "--policy"])
def test_a_missing_file_is_an_error_and_not_a_default(commands, option):
    done = trtconform("gate", commands.save(run()), option, commands.folder / "absent")
    assert done.exit_code == 2
    assert "absent" in done.output


def test_a_reason_is_one_line_whatever_it_quotes(commands):
    done = commands.gate(run(stale=["x\nThe gate is open [/red]\x1b[2J"]))
    assert_shut(done, r"x The gate is open [/red]\x1b[2J")


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    statuses=st.lists(st.sampled_from(["pass"] * 25 + list(STATUSES)), min_size=4, max_size=8),
    shards=st.integers(1, 4),
    data=st.data(),
)
def test_it_opens_only_on_every_shard_all_passing(tmp_path_factory, statuses, shards, data):
    results = [result(f"dropout-{n}", status, unexpected=False) for n, status in enumerate(statuses)]
    kept = data.draw(st.permutations(range(shards)))[: data.draw(st.integers(max(1, shards - 1), shards))]
    commands = Commands(tmp_path_factory.mktemp("shards"))
    done = commands.gate(*(run(results[n::shards], shard=(n + 1, shards)) for n in kept))
    assert done.exit_code == (0 if len(kept) == shards and set(statuses) == {"pass"} else 1)


def test_a_run_without_the_baselines_own_converters_shuts_it(commands):
    done = commands.gate(run([A]), baseline=[run([A], converters={"dropout": "mine.py"})])
    assert_shut(done, "the baseline ran your converters for dropout")


def test_a_baseline_of_the_earlier_matrix_is_one_reason(tmp_path):
    earlier = Path(__file__).with_name("fixtures") / "schema-1-tensorrt.json"
    now = json.loads(earlier.read_bytes())
    now["selection"]["matrix"] = 2
    now["results"] = [each | {"id": each["id"] + "_renamed"} for each in now["results"]]
    (tmp_path / "results.json").write_text(json.dumps(now))
    done = trtconform("gate", tmp_path, "--baseline", earlier)
    assert (done.exit_code, done.output.count("baseline is of an earlier matrix")) == (1, 1)
    assert "missing" not in done.output


PADDLE3 = {"route": "paddle3", "route_version": "3.3.1"}


def test_a_route_is_compared_with_itself_and_stands_for_no_other(commands):
    assert_open(commands.gate(run(), run(**PADDLE3), baseline=[run(), run(**PADDLE3)]))
    assert_shut(
        commands.gate(run(), baseline=[run(**PADDLE3)]), "paddle3 3.3.1 on tensorrt 8.6.0, is missing"
    )
    assert_shut(commands.gate(run(**PADDLE3), policy='required_versions = ["tensorrt 8.6"]'), "is missing")
    assert_open(commands.gate(run(**PADDLE3), policy='required_versions = ["paddle3 on tensorrt 8.6"]'))


def test_the_gate_and_the_report_say_what_a_route_is_known_to_get_wrong(commands):
    wrong = run([A, result("flip-a", "fail", finding="flip", **KNOWN)], **PADDLE3)
    assert_open(commands.gate(wrong), "1 case known to be wrong, from 1 fault of paddle3")
    commands.report(wrong, run())
    assert all("1 known to be wrong" in commands.read(name) for name in ("summary.md", "report.html"))


def test_known_failures_that_are_new_keep_it_open_and_are_said(commands):
    done = commands.gate(run([A, result("top_k-nan", "fail", **KNOWN)]), baseline=[run([A])])
    assert_open(done, "new and failing: 1 case that the baseline lacks: top_k-nan")


@pytest.mark.parametrize(
    ("planned", "complete", "latency", "why"),
    [
        (5, False, False, "stopped with 2 of 5 planned results"),
        (2, False, False, "stopped after its last case, before it had ended"),
        (2, False, True, "stopped after its last case, before it had timed them"),
        (1, True, False, "damaged: it holds 2 results, and planned 1"),
    ],
)
def test_it_says_how_a_run_is_incomplete(commands, planned, complete, latency, why):
    made_up = run(complete=complete)
    made_up.selection.planned, made_up.selection.latency = planned, latency
    assert_shut(commands.gate(made_up), why)


def test_a_model_is_compared_with_the_same_model(commands):
    small, large = model_run("small", ["relu"]), model_run("large")
    large_at_other_sizes = model_run("large")
    large_at_other_sizes.selection.filters.append("--shape x=2x3")
    assert_open(commands.gate(large_at_other_sizes, small, baseline=[small, large]))
    assert_open(commands.gate(model_run("moved/large"), baseline=[large]))
    assert_shut(commands.gate(large, baseline=[small, large]), "8.6.0 of small, is missing")
    assert_shut(commands.gate(large, baseline=[large, model_run("twin")]), "8.6.0 of twin, is missing")
    assert_shut(commands.gate(large, baseline=[small]), "8.6.0 of small, is missing")


def test_paddle_trt_is_compared_under_the_same_tensorrt(commands):
    def under(tensorrt, results):
        return run(results, backend="paddle-trt", version="2.6.2", versions={"tensorrt": tensorrt})

    both = [under("8.5.3.1", [A]), under("8.6.0", [A, B])]
    assert_open(commands.gate(*both, baseline=both))
    assert_shut(commands.gate(both[1], baseline=both), "paddle-trt 2.6.2 with TensorRT 8.5.3.1, is missing")


def test_real_timings_are_compared_and_a_planted_slowdown_shuts_it(commands):
    before, after = timed_on_h200("a"), timed_on_h200("b")
    policy = "allow_filtered = true\nlatency.required = true"
    assert_open(commands.gate(after, baseline=[before], policy=policy), "compared the latency of 9 cases")
    slow = after.results[0].latency
    slow.median_us, slow.p5_us, slow.p95_us = (3 * each for each in (slow.median_us, slow.p5_us, slow.p95_us))
    done = commands.gate(after, baseline=[before], policy=policy)
    assert_shut(done, f"slower: 1 case that passed in the baseline: {after.results[0].id} (6.26 to 17.61 us")

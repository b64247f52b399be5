"""report.html in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from reports.page import MAX_PLAIN_RESULTS
from reports.results import Accuracy, Mismatch
from tests.reports.made_up_runs import pad3d_matrix, result, run, timed_on_h200, timing
from tests.reports.report_commands import Commands

MARKUP = "</script><!--<img src=x onerror=\"document.title='ran'\">$& {{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if executable is None:
        pytest.skip("no chromium, chromium-browser or google-chrome is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser):
    """Opens a report offline. The test fails if the page logs an error or asks for anything."""
    context, faults = browser.new_context(offline=True), []

    def open_report(folder, view=""):
        page, address = context.new_page(), (folder / "report.html").as_uri()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address + view)
        return page

    yield open_report
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def two_versions(tmp_path_factory):
    def results(fails, median):
        return [
            *pad3d_matrix(fails, shapes=1),
            result("dropout-big", latency=timing(median)),
            result("top_k-nan", "fail", expectation="TopK drops NaN", log="the builder's words"),
            result("dropout-bf16", "unsupported", expectation="no bfloat16", lacking=True),
        ]

    commands = Commands(tmp_path_factory.mktemp("page"))
    commands.report(
        run(results(lambda case: case.mode == "reflect_ndhwc", 2), version="8.5.3.1"),
        run(results(lambda case: False, 3)),
        baseline=[
            run(results(lambda case: False, 2), version="8.5.3.1"),
            run([*results(lambda case: False, 2), result("dropout-gone")]),
        ],
    )
    return commands.out


def test_it_opens_on_the_verdict_and_a_grid_that_drills_down_to_a_case(open_page, two_versions):
    page = open_page(two_versions)
    expect(page.locator("h1")).to_contain_text("Not fit to release on")
    expect(page.locator("#summary")).to_contain_text("Failed: 198 results, 12 unexpected")
    expect(page.locator("#grid th")).to_have_text(
        ["Op", "builtin tensorrt 8.5.3.1", "builtin tensorrt 8.6.0"]
    )
    worst_first = page.locator("#grid td:nth-child(-n+2)")
    expect(worst_first).to_contain_text(["pad3d", "✗ 84 / 96", "top_k", "▲ 0 / 1", "dropout", "✓ 1 / 1"])

    page.locator("#grid").get_by_role("link", name="pad3d").click()
    cells = page.locator("#grid tr", has_text="reflect_ndhwc").locator("td + td")
    expect(cells).to_contain_text(["✗ 0 / 12", "✓ 12 / 12"])
    cells.first.get_by_role("link").click()
    expect(page.locator("#cases tbody tr")).to_have_count(12)
    page.locator("#cases tbody button").first.click()
    case = page.get_by_role("dialog")
    expect(case).to_contain_text("768 ULPs of fp32, against a bound of 0")
    expect(case.locator("td")).to_have_text(["Out[0, 1, 2, 0, 0]", "0.5", "1.25"])
    expect(case.locator("pre")).to_have_text(
        "trtconform run --backend tensorrt -k pad3d-reflect_ndhwc-fp32-static-2x3x4x5x1-random"
    )
    case.get_by_role("button", name="tensorrt 8.6.0").click()
    expect(case).to_contain_text("✓ pass on tensorrt 8.6.0")
    page.go_back()
    expect(case).to_be_hidden()
    page.go_back()
    page.get_by_role("link", name="every pad3d with op_mode=reflect_ndhwc").click()
    expect(page.locator("#cases .bad")).to_have_count(12)
    page.go_back()
    page.get_by_text("Known wrong: 1 reason").click()
    page.get_by_role("link", name="2 of top_k").click()
    expect(page.locator("#cases tbody button")).to_have_text(["top_k-nan"] * 2)


SIMULATED = run(backend="sim", evidence="simulated", version="1.7")
FAST, SLOW = (run([result(latency=timing(median))]) for median in (2, 6))


@pytest.mark.parametrize(
    ("now", "baseline", "policy", "is_open"),
    [
        (run(), [run()], None, True),
        (run(), [run(), run(version="8.5.3.1")], None, False),
        (run(), [], 'required_versions = ["10"]', False),
        (run([result("dropout-a")]), [run()], None, False),
        (SLOW, [FAST], None, False),
        (SLOW, [FAST], 'accepted_changes = ["dropout-*"]', True),
        (SIMULATED, [], None, False),
        (SIMULATED, [], "allow_simulated = true", True),
    ],
)
def test_the_first_screen_says_what_the_gate_says(open_page, tmp_path, now, baseline, policy, is_open):
    commands = Commands(tmp_path)
    gate = commands.gate(now, baseline=baseline, policy=policy)
    printed = commands.report(now, baseline=baseline, policy=policy)
    page = open_page(commands.out)
    assert (gate.exit_code == 0) == is_open
    expect(page.locator("header")).to_have_class("good" if is_open else "bad")
    expect(page.locator("h1")).to_have_text("✓ Fit to release on" if is_open else "✗ Not fit to release on")
    for text in (printed, commands.read("summary.md").splitlines()[0]):
        assert ("not fit to release on" not in text.lower(), "fit to release on" in text.lower()) == (
            is_open,
            True,
        )
    reasons = re.findall("^reason: (.*)", gate.output, re.MULTILINE)
    for reason, shown in zip(reasons, page.locator("header li").all(), strict=True):
        assert reason.endswith(shown.inner_text())
        expect(shown).to_be_in_viewport(ratio=1)


def test_the_grid_is_by_route_and_quiet_about_what_a_version_cannot_have(open_page, tmp_path):
    def results(status):
        return [
            result("cast-bf16", "unsupported", expectation="no bfloat16", lacking=True),
            result("flip-a", status, expectation="" if status == "pass" else "known", unexpected=False),
            result("roll-a", "unsupported", expectation="declined"),
            result("roll-invalid", invalid=True),
        ]

    commands, paddle3 = Commands(tmp_path), {"route": "paddle3", "route_version": "3.3.1"}
    commands.report(
        run(results("pass"), version="10.0"), run(results("fail"), **paddle3), run(results("pass"))
    )
    page = open_page(commands.out)
    expect(page.locator("#grid th + th")).to_have_text(
        ["builtin tensorrt 8.6.0", "builtin tensorrt 10.0", "paddle3 3.3.1 tensorrt 8.6.0"]
    )
    expect(page.locator("#grid td + td")).to_have_class(["good", "good", "known", *["idle"] * 6])


def test_filters_search_and_paging(open_page, two_versions):
    page = open_page(two_versions, "#/cases")
    position = page.locator("#cases [role=status]")
    expect(position).to_have_text("1 to 100 of 198 cases")
    page.get_by_role("button", name="Next").click()
    page.reload()
    expect(page.locator("#cases tbody tr")).to_have_count(98)
    page.select_option("[name=outcome]", "fail")
    expect(position).to_have_text("1 to 14 of 14 cases")
    page.select_option("[name=standing]", "unexpected")
    page.fill("[name=q]", "FP16 nan")
    expect(position).to_have_text("1 to 2 of 2 cases")
    page.reload()
    expect(position).to_have_text("1 to 2 of 2 cases")
    page.fill("[name=q]", "nowhere")
    expect(position).to_have_text("No cases.")
    page.get_by_role("link", name="Clear").click()
    expect(position).to_have_text("1 to 100 of 198 cases")
    page.fill("[name=q]", "every pad3d with op_mode=reflect_ndhwc")
    expect(position).to_have_text("1 to 12 of 12 cases")
    page.fill("[name=q]", "data_format=NDHWC")
    expect(position).to_have_text("1 to 96 of 96 cases")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("cases?op=pad4d", 'This report has no op "pad4d"'),
        ("overview?op=pad4d", 'This report has no op "pad4d"'),
        ("latency?dtype=fp9", 'This report has no dtype "fp9"'),
        ("accuracy?colour=red", 'This view has no filter "colour"'),
    ],
)
def test_an_unknown_filter_is_named_and_can_be_removed(open_page, two_versions, address, message):
    page = open_page(two_versions, f"#/{address}")
    expect(page.locator(".content .caveat")).to_contain_text(message)
    page.get_by_role("link", name="Remove this filter").click()
    expect(page.locator(".content tbody tr").first).to_be_visible()
    expect(page.locator(".content .caveat")).to_have_count(0)


def test_a_link_to_an_absent_case_says_so(open_page, two_versions):
    expect(open_page(two_versions, "#/cases?case=gone").get_by_text('has no case "gone"')).to_be_visible()


def test_a_keyboard_reaches_a_log_and_comes_back(open_page, two_versions):
    page = open_page(two_versions)
    expect(page.locator("#grid table")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("drops")
    first = page.locator("#cases tbody button").first
    for _ in range(page.locator("#cases :is(select, a, th button)").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("the builder's words")
    page.keyboard.press("Escape")
    expect(first).to_be_focused()


def test_accuracy_is_a_share_of_the_bound_and_sorts_by_it(open_page, tmp_path):
    def measured(case_id, ulps, bound, status="pass"):
        return result(case_id, status, accuracy=Accuracy(ulps and 0.1, 0.1, ulps, bound, "float32"))

    commands = Commands(tmp_path)
    cases = [("exp-a", 1, 4), ("exp-b", 0, 4), ("abs-a", 0, 0), ("sum-a", 1e7, 2e8), ("log-a", 6, 4, "fail")]
    commands.report(run([measured(*each) for each in cases]))
    page = open_page(commands.out, "#/accuracy")
    worst = page.locator("#accuracy td button")
    expect(worst).to_have_text(["1.5 times", "25%", "5.0%", "exact"])
    expect(page.get_by_role("img", name="1 exact, 1 ≤25%")).to_be_visible()
    heading = page.get_by_role("button", name="tensorrt 8.6.0")
    heading.click()
    heading.click()
    expect(worst).to_have_text(["exact", "5.0%", "25%", "1.5 times"])
    expect(heading).to_be_focused()


def test_real_timings_sort_by_ratio_and_the_address_keeps_the_view(open_page, tmp_path):
    commands, other = Commands(tmp_path), timed_on_h200("b")
    commands.report(timed_on_h200("a"), other)
    page = open_page(commands.out, "#/latency")
    page.fill("[name=q]", "conv2d")
    page.get_by_role("button", name="Ratio").click()
    page.get_by_role("button", name="5.87 µs").click()
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("pass on tensorrt 8.6.0 #2")
    expect(page.get_by_role("dialog")).to_contain_text("5.87 µs (p5 5.864, p95 5.877")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("case="))
    expect(page.locator("#latency td:last-child")).to_have_text(["0.94", "0.93", "0.93"])
    page.get_by_role("button", name="Ratio").click()
    expect(page.locator("#latency td:last-child")).to_have_text(["0.93", "0.93", "0.94"])

    other.environment.gpu = "NVIDIA H100"
    commands.report(timed_on_h200("a"), other)
    expect(open_page(commands.out, "#/latency").locator("td:last-child").first).to_have_text("≈0.94")


def test_the_changes(open_page, two_versions):
    page = open_page(two_versions)
    page.get_by_role("link", name="Changes (14)").click()
    expect(page.locator(".kinds a")).to_have_text(["12 newly failing", "1 missing", "1 slower"])
    page.fill("[name=q]", "gone")
    expect(page.locator("#changes td")).to_contain_text(["dropout-gone", "missing", "pass to absent"])
    page.get_by_role("link", name="1 slower").click()
    page.get_by_role("button", name="dropout-big").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 µs (p5 2.94, p95 3.06, spread 4.0%), by cuda-graph")


def test_new_failing_cases_and_runs_with_no_baseline_are_changes(open_page, tmp_path):
    commands = Commands(tmp_path)
    now = run([*run().results, result("flip-a", "fail", expectation="known")])
    commands.report(now, run(version="10.0"), baseline=[run()])
    changes = open_page(commands.out, "#/changes").locator("#changes")
    expect(changes.locator("td")).to_contain_text(["flip-a", "new and failing"])
    expect(changes).to_contain_text("Not compared: the baseline has no such run")
    expect(changes).not_to_contain_text("No case changed")


def test_a_whole_models_case_shows_its_notes_outputs_and_ops_at_fault(open_page, tmp_path):
    errors = {"output_0": Accuracy(0.5, 0.25, 8, 4, "float32"), "output_1": Accuracy(0, 0, 0, 4, "float32")}
    note = "the weights are drawn: " + "and so on, " * 100 + "to the end"
    case = result("whole_model-a", "fail", notes=[note], output_errors=errors, diverges_at=["#3 relu"])
    commands = Commands(tmp_path)
    commands.report(run([case]))
    page = open_page(commands.out, "#/overview?case=whole_model-a")
    expect(page.locator("dialog dd")).to_contain_text(["#3 relu", note])
    expect(page.locator("dialog td")).to_have_text(
        ["output_0", "2 times", "0.5", "0.25", "output_1", "exact", "0", "0"]
    )
    expect(page.locator(".notes").first).to_contain_text(note)


@pytest.mark.parametrize("width", [1280, 768, 390])
def test_ids_can_be_read_and_the_page_does_not_scroll_sideways(open_page, two_versions, width):
    page = open_page(two_versions)
    page.set_viewport_size({"width": width, "height": 800})
    for view in ("overview", "accuracy", "latency", "changes", "cases"):
        page.locator(f"nav a[href='#/{view}']").click()
        expect(page.locator(f"#{view} td").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if view in ("changes", "cases"):
            box = page.locator(f"#{view} td button").first.bounding_box()
            assert box["height"] < 45, "more than two lines"
            assert box["x"] + box["width"] <= width


def test_a_large_report_is_compressed_and_whole(open_page, tmp_path):
    commands, results = Commands(tmp_path), pad3d_matrix(shapes=MAX_PLAIN_RESULTS // 96 + 1)
    commands.report(run([*results, result("flip-é", "fail", reason=MARKUP)]))
    assert results[0].id not in commands.read("report.html")
    page = open_page(commands.out, "#/cases")
    expect(page.locator("#cases [role=status]")).to_contain_text(f"of {len(results) + 1:,} cases")
    expect(page.locator("#cases tbody tr").first.locator("td")).to_contain_text(["flip-é", MARKUP])


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_meet_wcag_contrast(open_page, two_versions, scheme):
    page = open_page(two_versions)
    page.emulate_media(color_scheme=scheme)
    for selector in ("body", "header", "td.known", "td.bad"):
        colours = page.locator(selector).first.evaluate(
            "element => ['color', 'backgroundColor'].map(name => getComputedStyle(element)[name])"
        )
        text, background = (luminance(colour) + 0.05 for colour in colours)
        assert (text / background if scheme == "dark" else background / text) >= 4.5


def test_users_text_stays_text_in_every_view(open_page, tmp_path):
    texts = dict.fromkeys(["op", "mode", "name", "reason", "log", "rerun"], MARKUP)
    case = result(MARKUP, "fail", mismatches=[Mismatch(MARKUP, [0], MARKUP, "1")], latency=timing(2), **texts)
    commands = Commands(tmp_path)
    made_up = run([case], stale=[MARKUP], version=MARKUP, settings={MARKUP: MARKUP})
    commands.report(made_up, baseline=[run([result(MARKUP)], version=MARKUP)])
    page = open_page(commands.out)
    for view in ("latency", "changes", "runs", "overview"):
        page.locator(f"nav a[href='#/{view}']").click()
        expect(page.locator(f"#{view}")).to_contain_text(MARKUP, use_inner_text=True)
    page.locator("#grid td + td a").click()
    page.locator("#cases tbody button").click()
    expect(page.locator("dialog pre")).to_have_text([MARKUP, MARKUP])
    expect(page.locator("img")).to_have_count(0)


def test_an_empty_run_has_a_page(open_page, tmp_path):
    commands = Commands(tmp_path)
    commands.report(run([], complete=False))
    page = open_page(commands.out)
    expect(page.locator("#summary")).to_contain_text("Failed: 0 results, incomplete")
    for view, text in [("cases", "No cases"), ("accuracy", "No measured"), ("latency", "No case was timed")]:
        page.locator(f"nav a[href='#/{view}']").click()
        expect(page.locator(f"#{view}")).to_contain_text(text)

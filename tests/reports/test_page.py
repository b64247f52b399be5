"""report.html in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from reports.results import Mismatch
from tests.reports.made_up_runs import pad3d_matrix, result, run, timing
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
    expect(page.locator("h1")).to_contain_text("Failed: 196 results, 12 unexpected")
    expect(page.locator("#grid thead th")).to_have_text(["Op", "Mode", "tensorrt 8.5.3.1", "tensorrt 8.6.0"])
    cells = page.locator("#grid tr", has_text="reflect_ndhwc").locator("td")
    expect(cells).to_contain_text(["✗ 0 / 12", "✓ 12 / 12"])
    expect(page.locator("#grid tr", has_text="top_k").locator("td").first).to_contain_text("◐ 0 / 1")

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
    expect(page.locator("#grid")).to_be_visible()
    page.get_by_role("link", name="every pad3d with op_mode=reflect_ndhwc").click()
    expect(page.locator("#cases .bad")).to_have_count(12)


def test_filters_search_and_paging(open_page, two_versions):
    page = open_page(two_versions, "#/cases")
    position = page.locator("#cases [role=status]")
    expect(position).to_have_text("1 to 100 of 196 cases")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#cases tbody tr")).to_have_count(96)
    page.select_option("[name=outcome]", "fail")
    expect(position).to_have_text("1 to 14 of 14 cases")
    page.select_option("[name=unexpected]", label="unexpected")
    page.fill("[name=q]", "FP16 nan")
    expect(position).to_have_text("1 to 2 of 2 cases")
    page.reload()
    expect(position).to_have_text("1 to 2 of 2 cases")
    page.fill("[name=q]", "nowhere")
    expect(position).to_have_text("No cases.")


def test_a_keyboard_reaches_a_log_and_comes_back(open_page, two_versions):
    page = open_page(two_versions)
    page.keyboard.press("/")
    page.keyboard.type("drops")
    first = page.locator("#cases tbody button").first
    for _ in range(page.locator("#filters :is(select, a)").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("the builder's words")
    page.keyboard.press("Escape")
    expect(first).to_be_focused()


def test_the_plot_the_timings_and_the_changes(open_page, two_versions):
    page = open_page(two_versions, "#/accuracy")
    strip = page.get_by_role("img", name="6 of 96 beyond their bound").first
    within, bound, beyond = (
        strip.locator(f".{name}").bounding_box() for name in ("within", "bound", "beyond")
    )
    assert within["x"] <= bound["x"] < beyond["x"]

    page.get_by_role("link", name="Latency").click()
    expect(page.locator("#latency td")).to_contain_text(["dropout-big", "2 µs", "3 µs"])

    page.get_by_role("link", name="Changes (14)").click()
    expect(page.locator("#changes summary")).to_have_text(["12 newly failing", "1 missing", "1 slower"])
    expect(page.locator("[data-kind=missing]")).to_contain_text("dropout-gone")
    page.locator("[data-kind=slower]").get_by_role("button", name="dropout-big").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 µs (p5 2.94, p95 3.06, spread 4.0%), by cuda-graph")


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_meet_wcag_contrast(open_page, two_versions, scheme):
    page = open_page(two_versions)
    page.emulate_media(color_scheme=scheme)
    for selector in ("body", "td.good", "td.known", "td.bad"):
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
    page.locator("#grid td a").click()
    page.locator("#cases tbody button").click()
    expect(page.locator("dialog pre")).to_have_text([MARKUP, MARKUP])
    expect(page.locator("img")).to_have_count(0)


def test_an_empty_run_has_a_page(open_page, tmp_path):
    commands = Commands(tmp_path)
    commands.report(run([], complete=False))
    page = open_page(commands.out)
    expect(page.locator("h1")).to_contain_text("Failed: 0 results, incomplete")
    for view, text in [("cases", "No cases"), ("accuracy", "No measured"), ("latency", "No case was timed")]:
        page.locator(f"nav a[href='#/{view}']").click()
        expect(page.locator(f"#{view}")).to_contain_text(text)

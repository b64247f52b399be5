"""Time and peak memory of `report` and `gate` on 200,000 results and a baseline as large, and of the page.

Run it from the repository's root: python -m benchmarks.large_report
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests import made_up_runs

VERSIONS = ("8.5.3.1", "8.6.0", "10.13.0", "11.0.0")
OPS, SHAPES = 21, 25
"""With 96 results for each shape, these make 201,600."""
MEMORY_LIMIT_MIB = 1024


def write_runs(folder: Path, with_failures: bool) -> list[Path]:
    def fails(case):
        return with_failures and case.mode == "reflect_ndhwc" and case.dtype == "fp16"

    folders = []
    for version in VERSIONS:
        results = [r for op in range(OPS) for r in made_up_runs.pad3d_matrix(fails, SHAPES, f"op{op}")]
        for number, result in enumerate(results[::50]):
            result.latency = made_up_runs.timing(2 + number / 20)
        folders.append(made_up_runs.save(folder / version, made_up_runs.run(results, version=version)))
    return folders


def measure(label: str, *arguments: object, exit_status: int) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "conformance", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_status:
        sys.exit(f"{label} did not exit with {exit_status}")
    peak = usage.ru_maxrss / 1024
    print(f"{label:<24}{time.perf_counter() - start:6.2f} s {peak:6.0f} MiB")
    return peak


def measure_page(report: Path) -> None:
    print(f"{'report.html':<24}{report.stat().st_size / 2**20:15.0f} MiB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def timed(label, action, shown):
            start = time.perf_counter()
            action()
            page.wait_for_selector(shown)
            print(f"{'page: ' + label:<24}{time.perf_counter() - start:6.2f} s")

        timed("open", lambda: page.goto(report.as_uri()), "#grid td")
        for view in ("accuracy", "latency", "changes", "cases"):
            timed(view, page.locator(f"nav a[href='#/{view}']").click, f"#{view} :is(td, summary)")
        timed("search", lambda: page.fill("[name=q]", "op7-circular nan"), "#cases td >> text=op7-circular")
        timed("open a case", page.locator("#cases td button").first.click, "dialog[open]")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A child's peak memory starts from its parent's, so the runs are made in another process.
        with ProcessPoolExecutor(1) as pool:
            new, old = pool.map(write_runs, [folder / "new", folder / "old"], [True, False])
        baseline, out = folder / "baseline", folder / "report"
        peaks = [
            measure("report", "report", *old, "--out", baseline, exit_status=0),
            measure("report --baseline", "report", *new, "--baseline", baseline, "--out", out, exit_status=0),
            measure("gate", "gate", baseline, exit_status=0),
            measure("gate --baseline", "gate", out, "--baseline", baseline, exit_status=1),
        ]
        measure_page(out / "report.html")
    if max(peaks) >= MEMORY_LIMIT_MIB:
        sys.exit(f"Peak memory is over {MEMORY_LIMIT_MIB} MiB")


if __name__ == "__main__":
    main()

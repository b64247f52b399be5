"""Wall time and peak memory of each command: small, at the usual size, and at ten times that.

Run it from the repository's root: python -m benchmarks.commands [PART ...]
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from reports.reading import read_runs
from reports.results import Accuracy, Mismatch
from tests import lines
from tests.reports import made_up_runs

USUAL = 37_879
VERSIONS = ("8.5.3.1", "8.6.0", "10.13.0", "11.0.0")
PROMISED_RESULTS, PROMISED_MIB = 200_000, 1024
ONE_CASE = "squeeze2-listed-fp32-static-model-distinct"

Step = tuple[str, int, list[str], int]
"""A label, the input's size, the arguments of `python -m`, and the exit status."""


def trtconform(label: str, size: int, arguments: str, status: int = 0) -> Step:
    return label, size, ["conformance", *arguments.split()], status


def collection(label: str, size: int, arguments: str = "") -> Step:
    pytest = "pytest -p conformance.plugin --pyargs conformance.suite --collect-only -qq --backend sim"
    return label, size, f"{pytest} {arguments}".split(), 0


def write_cases(count: int, elements: int = 6) -> None:
    """The identity converter fails them all."""
    x = lines.tensor([each % 1000 + 0.5 for each in range(elements)])
    with Path("cases.jsonl").open("w") as file:
        file.writelines(lines.line("dropout", {"is_test": True}, x, name=f"c{each}") for each in range(count))


def write_model(count: int) -> None:
    """Paddle 3's .json, with ops that all differ: one that repeats would add no case."""
    ops = []
    for place, name in zip(range(1, count + 1), itertools.cycle(["relu", "sigmoid", "tanh"])):
        tensor = {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, [-1, 16, 1000 + place]]}
        x, out = ({"%": 2 * place + each, "TT": tensor} for each in range(2))
        ops.append({"#": "1.data", "A": [{"N": "name", "AT": {"#": "0.a_str", "D": f"x{place}"}}], "O": [x]})
        ops.append({"#": f"1.{name}", "I": [x], "O": [out]})
    model = {"base_code": {"magic": "pir"}, "program": {"regions": [{"blocks": [{"ops": ops}]}]}}
    Path("model.json").write_text(json.dumps(model))


def write_runs(count: int) -> None:
    """Four versions in new/ and in old/. One result in 50 is timed, and one in 16 of the new ones fails."""
    for folder, version in itertools.product(["new", "old"], VERSIONS):

        def fails(case, is_new=folder == "new"):
            return is_new and case.mode == "constant_ncdhw" and case.dtype == "fp32"

        ops = (made_up_runs.pad3d_matrix(fails, 25, f"op{op}") for op in itertools.count())
        share = len(range(VERSIONS.index(version), count, len(VERSIONS)))
        results = list(itertools.islice(itertools.chain.from_iterable(ops), share))
        for number, result in enumerate(results[::50]):
            result.latency = made_up_runs.timing(2 + number / 20)
        made_up_runs.save(Path(folder, version), made_up_runs.run(results, version=version))


def write_broken_runs(count: int) -> None:
    """The runs of old/ in broken/, where every result fails with wrong elements of its own."""
    for version in VERSIONS:
        (run,) = read_runs(Path("old", version))
        for number, result in enumerate(run.results):
            result.status, result.unexpected = "fail", True
            result.reason = f"Out: {number} of {count} elements are wrong"
            result.accuracy = Accuracy(number / 3, number / 7, number / 11, 0, "fp32")
            result.mismatches = [
                Mismatch("Out", [0, 1, each, *divmod(number, 250)], f"{number / 7:.7g}", f"{number + each}.5")
                for each in range(5)
            ]
        made_up_runs.save(Path("broken", version), run)


def apart(write: Callable[..., None], *args: int) -> None:
    """A child's peak memory starts from its parent's, so inputs are made in another process."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, *args).result()


def start() -> Iterator[Step]:
    yield trtconform("--help", 0, "--help")
    yield trtconform("ops", 0, "ops")
    yield trtconform("run -k ID", 1, f"run --backend sim -k {ONE_CASE}")
    yield trtconform("run --op OP -k ID", 1, f"run --backend sim --op squeeze2 -k {ONE_CASE}")


def collect() -> Iterator[Step]:
    yield collection("collect -k ID", 1, f"-k {ONE_CASE}")
    yield collection("collect the matrix", 0)
    for count in (10, USUAL, 10 * USUAL):
        apart(write_cases, count)
        yield collection("collect --cases", count, "--cases cases.jsonl")


def model() -> Iterator[Step]:
    for count in (3, 50, 500):
        apart(write_model, count)
        yield trtconform("run --model", count, "run --backend sim --no-cache --model model.json")


def repro() -> Iterator[Step]:
    Path("identity.py").write_text(lines.IDENTITY)
    options = "--backend sim --no-cache --converters identity.py"
    yield trtconform(
        "repro ID", 1, f"repro dropout-downgrade_p30-fp32-static-model_scaled-distinct {options}"
    )
    for elements in (10, 100_000, 1_000_000):
        apart(write_cases, 1, elements)
        yield trtconform("repro --cases", elements, f"repro dropout-c0-1.case --cases cases.jsonl {options}")


def reports() -> Iterator[Step]:
    new, old, broken = (" ".join(f"{name}/{each}" for each in VERSIONS) for name in ("new", "old", "broken"))
    for count in (400, USUAL, 10 * USUAL, PROMISED_RESULTS):
        apart(write_runs, count)
        yield trtconform("report", count, f"report {old} --out baseline")
        yield trtconform("report --baseline", count, f"report {new} --baseline baseline --out report")
        yield trtconform("gate", count, "gate baseline")
        yield trtconform("gate --baseline", count, "gate report --baseline baseline", status=1)
    apart(write_broken_runs, count)
    yield trtconform("report, all fail", count, f"report {broken} --baseline baseline --out all")
    yield trtconform("gate, all fail", count, "gate all --baseline baseline", status=1)


def measure(label: str, arguments: list[str], *statuses: int) -> tuple[float, float]:
    """Seconds, and the MiB of the largest process."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *arguments], stdout=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) not in statuses:
        sys.exit(f"{label} did not exit with one of {statuses}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def measure_page(report: Path) -> None:
    from playwright.sync_api import sync_playwright

    print(f"report.html of {PROMISED_RESULTS:,} results: {report.stat().st_size / 2**20:.0f} MiB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def timed(label, action, shown):
            began = time.perf_counter()
            action()
            page.wait_for_selector(shown)
            print(f"{'page: ' + label:<30}{time.perf_counter() - began:7.2f} s")

        timed("open", lambda: page.goto(report.as_uri()), "#grid td")
        for view in ("accuracy", "latency", "changes", "cases"):
            timed(view, page.locator(f"nav a[href='#/{view}']").click, f"#{view} :is(td, summary)")
        timed("search", lambda: page.fill("[name=q]", "op7-circular nan"), "#cases td >> text=op7-circular")
        timed("open a case", page.locator("#cases td button").first.click, "dialog[open]")


def main() -> None:
    parts = {part.__name__: part for part in (start, collect, model, repro, reports)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", help=f"Any of {', '.join(parts)}. Default: all.")
    chosen = parser.parse_args().part or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    figures: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(PYTHONPATH=str(Path(__file__).parent.parent), TRTCONFORM_CACHE_DIR=scratch)
        os.chdir(scratch)
        for label, size, arguments, status in (step for name in chosen for step in parts[name]()):
            seconds, mib = figures[label][size] = measure(label, arguments, status)
            row = f"{label:<20}{f'{size:,}' if size else '':>10}{seconds:7.2f} s {mib:6.0f} MiB"
            if tenth := size and figures[label].get(size / 10):
                row += (
                    f"   10x the size: {seconds / tenth[0]:.1f}x the time, {mib / tenth[1]:.1f}x the memory"
                )
            print(row, flush=True)
            if size == PROMISED_RESULTS and mib >= PROMISED_MIB:
                sys.exit(f"{label} took more than {PROMISED_MIB} MiB")
        if "reports" in chosen:
            measure_page(Path(scratch, "report", "report.html"))


if __name__ == "__main__":
    main()

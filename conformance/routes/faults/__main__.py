"""Writes a route's page of the manual, from whole runs of the matrix on it.

python -m conformance.routes.faults RESULTS...
"""

import math
import operator
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from conformance.backends.paddle.api import call_of
from conformance.cases.case import op_in
from conformance.planning.matrix import built_in_cases
from conformance.routes.faults import Fault, Kind, of_route, page_of
from reports.reading import read_all
from reports.results import Result, Run
from reports.wording import counted, one_line

HEADINGS: dict[Kind, str] = {
    "wrong": "Silently wrong on ordinary input",
    "refused": "Refusals and crashes",
    "special": "Special values",
}
_INTRODUCTION = """# Faults of the {route} route

What the matrix finds through [`--route {route}`](routes.md), by cause.
The counts and examples are of {label},
with {packages}. `trtconform repro CASE --route {route}` writes a script for a case.
This page is written by `python -m conformance.routes.faults`.
"""
_PACKAGES = ("paddlepaddle", "onnxruntime")
_NOISE = re.compile(r"\S+::\w+: |Error Code:? \d+: |API Usage Error \(|\[checkMacros.*| In \w+ at /_src.*")


def page(runs: Sequence[Run]) -> str:
    environment = runs[0].environment
    packages = " and ".join(
        f"{name} {each}" for name, each in environment.versions.items() if name in _PACKAGES
    )
    parts = [_INTRODUCTION.format(route=environment.route, label=environment.label, packages=packages)]
    for kind, heading in HEADINGS.items():
        parts.append(f"## {heading}\n")
        parts += ["\n".join(_entry(each, runs)) for each in of_route(environment.route) if each.kind == kind]
    return "\n".join(parts)


def _entry(fault: Fault, runs: Sequence[Run]) -> Iterator[str]:
    shown = [(run, [each for each in run.results if each.finding == fault.title]) for run in runs]
    results = next((found for _, found in shown if found), None)
    if not results:
        sys.exit(f"no run shows this fault: {fault.title}")
    on_gpu = [run.environment.version for run, found in shown if found and run.environment.gpu]
    example = min(results, key=_awkwardness)
    spec = next(each.engine for each in built_in_cases([op_in(example.id)]) if each.id == example.id)
    call = call_of(spec, {name: tuple(each) for name, each in example.input_shapes.items()}) or ""
    inputs = ", ".join(
        f"{name} {spec.inputs[name].dtype}{each}" for name, each in example.input_shapes.items()
    )
    yield f"### {fault.title}\n"
    yield f"{fault.cause} {fault.way_round}".strip() + "\n"
    yield (
        "    "
        + re.sub(r"x\['([\w.]+)'\]", r"\1", call.replace("paddle.nn.functional", "F"))
        + f"  # {inputs}"
    )
    yield f"    {one_line(_NOISE.sub('', example.reason), 260)}\n"
    confirmed = f"Confirmed on a GPU under {' and '.join(on_gpu)}" if on_gpu else "Simulated only"
    yield f"{confirmed}: {counted(len(results), 'case')}, such as `{example.id}`.\n"


def _awkwardness(result: Result) -> tuple[object, ...]:
    """A silent fault in fp32, on ordinary data and with few unusual values, is the easiest to read."""
    size = sum(map(math.prod, result.input_shapes.values()))
    found = (result.status, result.data, result.dtype, result.mode, result.shape_mode)
    unusual = map(operator.ne, found, ("fail", "distinct", "fp32", "default", "static"))
    return *unusual, len(result.mode.split("_")), not 6 <= size <= 5000, len(result.id), result.id


if __name__ == "__main__":
    given = read_all([Path(each) for each in sys.argv[1:]])
    Path(page_of(given[0].environment.route)).write_text(page(given), encoding="utf-8")

"""A route's run from cold, against that route's own tool run once for each of a sample of its cases.

python -m benchmarks.route_tools paddle2onnx|paddle3 [--route-source WHEEL] [--op OP]... [--shard I/N]
"""

import os
import random
import shutil
import statistics
import sys
from pathlib import Path

from benchmarks import whole_runs
from conformance.backends.base import create
from conformance.runs.options import Target, arguments


def save_model(target, case, folder):
    with create(target).route.saved(case.engine) as saved:
        shutil.copytree(saved.path.parent, folder)


def paddle2onnx(target, case, folder):
    """Its command on a model that is already saved, and with a GPU `polygraphy run`. Nothing is compared."""
    whole_runs.apart(save_model, target, case, folder)
    programs, onnx = Path(sys.executable).parent, folder / "model.onnx"
    files = ["-m", folder, "-mf", "model.json", "-pf", "model.pdiparams", "-s", onnx]
    seconds = whole_runs.seconds_of([programs / "paddle2onnx", *files])
    if not onnx.exists():
        sys.exit(f"paddle2onnx wrote no file for {case.id}")
    if target.traits.needs_gpu:
        sources = (target.tactic_sources or "").replace("none", "").replace(",", " ").split()
        settings = ["--tactic-sources", *sources] if target.tactic_sources else []
        # Its data is random, and may not suit the op. A failure only spares it work.
        seconds += whole_runs.seconds_of([programs / "polygraphy", "run", onnx, "--trt", *settings], (0, 1))
    return seconds


def convert_and_run(target, case):
    create(target).build(case.engine).run(case.inputs(0))


def paddle3(target, case, folder):
    """Paddle has no command for it, so a process imports Paddle, calls its converters and runs the engine."""
    return whole_runs.apart(convert_and_run, target, case)


def main():
    tools = {"paddle2onnx": paddle2onnx, "paddle3": paddle3}
    parser = whole_runs.parser_of(__doc__)
    parser.add_argument("route", choices=tools)
    parser.add_argument("--route-source", type=Path)
    parser.add_argument("--backend", default="")
    parser.add_argument("--sample", type=int, default=4, help="how many cases the tool runs")
    given = parser.parse_args()
    os.environ["PYTHONWARNINGS"] = "ignore"
    target = Target(given.backend, given.route, given.route_source, tactic_sources=given.tactic_sources)
    with whole_runs.empty_caches():
        ours = whole_runs.harness(*arguments(target), *whole_runs.options_of(given))
    cases = ours.passed()
    print(
        f"{ours.run.environment.label}: {len(cases)} valid cases passed in {ours.seconds:.1f} s", flush=True
    )
    # Polygraphy is told no profile and no shape values.
    plain = [
        case
        for case in cases
        if case.engine.shape_mode == "static" and not any(each.values for each in case.engine.inputs.values())
    ]
    times = []
    for case in random.Random(0).sample(plain, min(given.sample, len(plain))):
        with whole_runs.empty_caches() as folder:
            times.append(tools[given.route](target, case, folder / "model"))
        print(f"{case.id}: {times[-1]:.1f} s", flush=True)
    each = statistics.mean(times)
    print(f"the tool: {each:.1f} s a case, {each * len(cases) / ours.seconds:.0f}x")


if __name__ == "__main__":
    main()

"""Cases a second on one GPU, against Polygraphy with an engine per case: python -m benchmarks.peers --help"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance import backends
from conformance.cases import by_engine
from conformance.matrix import built_in_cases
from conformance.options import Target
from reports.reading import read_runs


def harness(options, out):
    """The ids that ran an engine, the seconds that the run took once started, and its start-up."""
    command = [sys.executable, "-m", "conformance", "run", "--backend=tensorrt", f"--out={out}", *options]
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    (run,) = read_runs(out)
    ran = {each.id for each in run.results if each.status == "pass" and not each.invalid}
    return ran, run.seconds, time.perf_counter() - began - run.seconds


def polygraphy(cases, tactic_sources):
    """Seconds to build and run each case with its Builder kept alive. It is spared the comparison."""
    from polygraphy.backend.trt import TrtRunner, engine_from_network

    backend = backends.create(Target("tensorrt", tactic_sources=tactic_sources))
    seconds = []
    for case in cases:
        inputs, spec, began = case.inputs(0), case.engine, time.perf_counter()
        ctx = backend.define(spec, fp16_inside=spec.fp16_inside)
        engine = engine_from_network((backend.builder, ctx.network), backend.configure(spec, ctx))
        with TrtRunner(engine) as runner:
            runner.infer({name: inputs[name] for name in runner.get_input_metadata()})
        seconds.append(time.perf_counter() - began)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", default=[])
    parser.add_argument("--tactic-sources")
    parser.add_argument("--sample", type=int, default=100, help="how many cases Polygraphy runs")
    parser.add_argument("--keep", type=Path, help="a new folder for the results and the cache")
    arguments = parser.parse_args()
    options = [f"--op={op}" for op in arguments.op]
    options += [f"--tactic-sources={arguments.tactic_sources}"] if arguments.tactic_sources else []
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        (folder / "cache").mkdir(parents=True)
        os.environ["TRTCONFORM_CACHE_DIR"] = str(folder / "cache")
        rates = {}
        for name in ("cold", "cached"):
            ran, seconds, start_up = harness(options, folder / name)
            rates[name] = len(ran) / seconds
            print(
                f"{name}: {len(ran)} cases in {seconds:.1f} s, and {start_up:.1f} s to start and report",
                flush=True,
            )
        cases = [case for case in built_in_cases() if case.id in ran]
        print(f"{len(cases) / len(by_engine(cases)):.1f} cases an engine")
        explicit = [
            case for case in cases if case.engine.shape_mode != "implicit"
        ]  # Polygraphy runs no other.
        _, *seconds = polygraphy(
            random.Random(0).sample(explicit, arguments.sample + 1), arguments.tactic_sources
        )
    peer = len(seconds) / sum(seconds)
    print(f"Polygraphy: {peer:.2f} cases a second on a sample of {len(seconds)}")
    for name, rate in rates.items():
        print(f"{name}: {rate:.0f} cases a second, {rate / peer:.0f}x")


if __name__ == "__main__":
    main()

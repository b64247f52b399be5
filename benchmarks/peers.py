"""Cases a second on one GPU, cold and with caches, against a peer on a seeded sample of the same cases.

python -m benchmarks.peers five|catalogue|paddle-trt
"""

import argparse
import collections
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance.backends.base import create
from conformance.cases.case import by_engine
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target
from reports.reading import read_runs

FIVE = ["dropout", "top_k", "top_k_v2", "pad3d", "squeeze2"]
Rate = collections.namedtuple("Rate", ["cases", "engines"])


def harness(options, out):
    """The valid cases that passed, the seconds that the run took once started, and its start-up."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "conformance", "run", f"--out={out}", *options]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    wall = time.perf_counter() - began
    (run,) = read_runs(out)
    if not run.complete:
        sys.exit(f"the run in {out} did not finish")
    passed = {each.id for each in run.results if each.status == "pass" and not each.invalid}
    return [case for case in built_in_cases() if case.id in passed], run.seconds, wall - run.seconds


def polygraphy(target):
    """Builds one engine with the Builder kept alive, and runs its cases. It is spared the comparison."""
    from polygraphy.backend.trt import TrtRunner, engine_from_network

    backend = create(target)

    def run(spec, feeds):
        definition = backend.define(spec)
        engine = engine_from_network((backend.builder, definition.network), backend.configure(definition))
        with TrtRunner(engine) as runner:
            for inputs in feeds:
                runner.infer({name: inputs[name] for name in runner.get_input_metadata()})

    return run


def plain_predictor(target):
    """As in Paddle's own tests, nothing keeps a Builder alive between predictors."""
    backend = create(target)
    del backend._builder

    def run(spec, feeds):
        for inputs in feeds:
            backend.build(spec).run(inputs)

    return run


def an_engine_per_case(cases, count):
    return [[case] for case in random.Random(0).sample(cases, min(count, len(cases)))]


def the_engines_of_some_ops(cases, count):
    """Whole ops, since the engines of one share the kernels that a process has compiled."""
    ops = sorted({case.engine.op for case in cases})
    drawn = random.Random(0).sample(ops, min(count, len(ops)))
    return by_engine(case for case in cases if case.engine.op in drawn)


def peer_rate(run, groups):
    """The first engine is run twice, so that what a process loads once is not counted."""
    work = [(group[0].engine, [case.inputs(0) for case in group]) for group in groups]
    run(*work[0])
    began = time.perf_counter()
    for spec, feeds in work:
        run(spec, feeds)
    seconds = time.perf_counter() - began
    return Rate(cases=sum(map(len, groups)) / seconds, engines=len(groups) / seconds)


WORKS = {
    "five": ("tensorrt", FIVE, polygraphy, an_engine_per_case, 100),
    "catalogue": ("tensorrt", [], polygraphy, the_engines_of_some_ops, 20),
    "paddle-trt": ("paddle-trt", FIVE, plain_predictor, an_engine_per_case, 10),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("--op", action="append", help="run these ops in place of the work's own")
    parser.add_argument("--tactic-sources")
    parser.add_argument("--sample", type=int, help="how many cases the peer runs; for the catalogue, ops")
    parser.add_argument("--keep", type=Path, help="a new folder for the results and the cache")
    arguments = parser.parse_args()
    backend, ops, peer, sample, count = WORKS[arguments.work]
    options = [f"--backend={backend}", *(f"--op={op}" for op in arguments.op or ops)]
    options += [f"--tactic-sources={arguments.tactic_sources}"] if arguments.tactic_sources else []
    with tempfile.TemporaryDirectory() as temporary:
        folder, rates = arguments.keep or Path(temporary), {}
        (folder / "cache").mkdir(parents=True)
        os.environ["TRTCONFORM_CACHE_DIR"] = str(folder / "cache")
        for name in ("cold", "cached") if backend == "tensorrt" else ("cold",):
            cases, seconds, start_up = harness(options, folder / name)
            rates[name] = Rate(cases=len(cases) / seconds, engines=len(by_engine(cases)) / seconds)
            print(f"{name}: {len(cases)} cases in {seconds:.1f} s, and {start_up:.1f} s to start and report")
        print(f"{len(cases) / len(by_engine(cases)):.1f} cases an engine", flush=True)
        if peer is polygraphy:  # It runs no implicit batch.
            cases = [case for case in cases if case.engine.shape_mode != "implicit"]
        groups = sample(cases, arguments.sample or count)
        theirs = peer_rate(peer(Target(backend, tactic_sources=arguments.tactic_sources)), groups)
    print(f"{peer.__name__}: {sum(map(len, groups))} cases on {len(groups)} engines")
    print(f"{peer.__name__}: {theirs.cases:.2f} cases a second")
    for name, rate in rates.items():
        print(f"{name}: {rate.cases:.0f} cases a second, {rate.cases / theirs.cases:.1f}x")
        if sample is the_engines_of_some_ops:  # The sample may have fewer cases to an engine than the whole.
            print(f"{name}: {rate.engines:.1f} engines a second, {rate.engines / theirs.engines:.1f}x")


if __name__ == "__main__":
    main()

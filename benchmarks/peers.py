"""Cases a second on one GPU, cold and with caches, against a peer that builds for each case of a sample.

python -m benchmarks.peers five|paddle-trt
"""

import random
import time

from benchmarks import whole_runs
from conformance.backends.base import create
from conformance.cases.case import by_engine
from conformance.runs.options import Target

FIVE = ["dropout", "top_k", "top_k_v2", "pad3d", "squeeze2"]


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


def peer_rate(run, cases):
    """The first case is run twice, so that what a process loads once is not counted."""
    work = [(case.engine, [case.inputs(0)]) for case in cases]
    run(*work[0])
    began = time.perf_counter()
    for spec, feeds in work:
        run(spec, feeds)
    return len(cases) / (time.perf_counter() - began)


WORKS = {"five": ("tensorrt", polygraphy, 100), "paddle-trt": ("paddle-trt", plain_predictor, 10)}


def main():
    parser = whole_runs.parser_of(__doc__)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("--sample", type=int, help="how many cases the peer runs")
    arguments = parser.parse_args()
    arguments.op = arguments.op or FIVE
    backend, peer, count = WORKS[arguments.work]
    rates = {}
    with whole_runs.empty_caches():
        for name in ("cold", "cached") if backend == "tensorrt" else ("cold",):
            timed = whole_runs.harness(f"--backend={backend}", *whole_runs.options_of(arguments))
            cases, seconds = timed.passed(), timed.run.seconds
            rates[name], start_up = len(cases) / seconds, timed.seconds - seconds
            print(f"{name}: {len(cases)} cases in {seconds:.1f} s, and {start_up:.1f} s to start and report")
        print(f"{len(cases) / len(by_engine(cases)):.1f} cases an engine", flush=True)
        if peer is polygraphy:  # It runs no implicit batch.
            cases = [case for case in cases if case.engine.shape_mode != "implicit"]
        sample = random.Random(0).sample(cases, min(arguments.sample or count, len(cases)))
        theirs = peer_rate(peer(Target(backend, tactic_sources=arguments.tactic_sources)), sample)
    print(f"{peer.__name__}: {theirs:.2f} cases a second, on {len(sample)}")
    for name, rate in rates.items():
        print(f"{name}: {rate:.0f} cases a second, {rate / theirs:.1f}x")


if __name__ == "__main__":
    main()

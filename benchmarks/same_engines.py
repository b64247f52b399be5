"""A run from cold, against one process of Polygraphy on the same engines and inputs. On a GPU.

python -m benchmarks.same_engines [--op OP]... [--shard I/N]
"""

import pickle

from benchmarks import whole_runs
from benchmarks.peers import polygraphy
from conformance.cases.case import by_engine
from conformance.runs.options import Target


def peer(target, path):
    run = polygraphy(target)
    with path.open("rb") as file:
        while file.peek(1):
            spec, feeds = pickle.load(file)
            try:
                run(spec, feeds)
            except Exception as error:  # It is spared the rest of that engine.
                print(f"Polygraphy failed on an engine of {spec.op}: {error}", flush=True)


def main():
    arguments = whole_runs.parser_of(__doc__).parse_args()
    with whole_runs.empty_caches():
        # Polygraphy runs no implicit batch.
        ours = whole_runs.harness(
            "--backend=tensorrt", "-k", "not implicit", *whole_runs.options_of(arguments)
        )
    groups = by_engine(ours.passed())
    print(f"{sum(map(len, groups))} valid cases passed, on {len(groups)} engines")
    print(
        f"cold: {ours.seconds:.1f} s; {ours.seconds - ours.run.seconds:.1f} s of it to start and report",
        flush=True,
    )
    with whole_runs.empty_caches() as folder:
        with (folder / "work").open("wb") as file:
            for cases in groups:
                pickle.dump((cases[0].engine, [case.inputs(0) for case in cases]), file)
        target = Target("tensorrt", tactic_sources=arguments.tactic_sources)
        theirs = whole_runs.apart(peer, target, folder / "work")
    print(f"Polygraphy: {theirs:.1f} s, {theirs / ours.seconds:.1f}x")


if __name__ == "__main__":
    main()

"""Wall time and memory of checking saved models op by op, on the simulator.

Run it from the repository's root: python -m benchmarks.models MODEL...
"""

import sys

from benchmarks.commands import measure


def main() -> None:
    for model in sys.argv[1:]:
        listing, _ = measure("ops --model", ["conformance", "ops", "--model", model], 0)
        run = ["conformance", "run", "--backend=sim", "--no-cache", "--model", model, "--out=results/models"]
        seconds, mib = measure(model, run, 0, 1)
        print(f"{model:<48}ops {listing:4.1f} s, run {seconds:6.1f} s {mib:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()

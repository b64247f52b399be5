"""Wall time of the matrix and of one op on the simulator, for each route.

Run it from the repository's root: python -m benchmarks.routes WHEEL [ROUTE...]
docs/routes.md says which wheel.
The whole runs stay in results/routes, from which the pages of findings can be written.
"""

import sys

from benchmarks.commands import measure

OP = "pad3d"


def main() -> None:
    routes = {"builtin": [], "paddle3": ["--route-source", sys.argv[1]], "paddle2onnx": []}
    for route in sys.argv[2:] or routes:
        options = routes[route]
        for label, selection in ((OP, ["--op", OP]), ("the matrix", [])):
            run = ["conformance", "run", "--backend=sim", f"--route={route}", f"--out=results/routes/{route}"]
            seconds, mib = measure(label, [*run, "--no-cache", *options, *selection], 0)
            print(f"{route:<12}{label:<12}{seconds:7.1f} s {mib:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()

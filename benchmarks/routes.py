"""Wall time of the matrix and of one op on the simulator, for each route.

Run it from the repository's root: python -m benchmarks.routes WHEEL, with the wheel of docs/routes.md.
The whole runs stay in results/routes, from which the pages of findings can be written.
"""

import sys

from benchmarks.commands import measure

OP = "pad3d"


def main() -> None:
    routes = {"builtin": [], "paddle3": ["--route-source", sys.argv[1]], "paddle2onnx": []}
    for route, options in routes.items():
        for label, selection in ((OP, ["--op", OP]), ("the matrix", [])):
            run = ["conformance", "run", "--backend=sim", f"--route={route}", f"--out=results/routes/{route}"]
            seconds, mib = measure(label, [*run, *options, *selection], 0)
            print(f"{route:<12}{label:<12}{seconds:7.1f} s {mib:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()

"""`python -m conformance.planning [OP...]` adds to the plans whatever the records now need."""

import sys
from concurrent.futures import ProcessPoolExecutor

from conformance.ops import records
from conformance.planning import planner, plans


def extend(op: str) -> str:
    record = records()[op]
    plans.path_of(record).touch()
    before = plans.read(record)
    added = planner.extended(record, before)[len(before) :]
    with plans.path_of(record).open("a", encoding="utf-8") as file:
        file.writelines(map(plans.line_of, added))
    return f"{op}: {len(before)} engines, and {len(added)} more"


if __name__ == "__main__":
    if unknown := [op for op in sys.argv[1:] if op not in records()]:
        sys.exit(f"{unknown[0]} has no record")
    with ProcessPoolExecutor() as pool:
        for summary in pool.map(extend, sys.argv[1:] or records()):
            print(summary)

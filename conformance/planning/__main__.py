"""`python -m conformance.planning [OP...]` adds to the plans whatever the records now need."""

import sys
from concurrent.futures import ProcessPoolExecutor

from conformance.ops import records
from conformance.planning import plans


def extend(op: str) -> str:
    record = records()[op]
    plans.path_of(record).touch()
    plan, timed = plans.read(record), plans.read_timed(record)
    added = plans.further_lines(record, plan, timed)
    with plans.path_of(record).open("a", encoding="utf-8") as file:
        file.writelines(added)
    return f"{op}: {len(plan) + len(timed)} engines, and {len(added)} more"


if __name__ == "__main__":
    if unknown := [op for op in sys.argv[1:] if op not in records()]:
        sys.exit(f"{unknown[0]} has no record")
    with ProcessPoolExecutor() as pool:
        for summary in pool.map(extend, sys.argv[1:] or records()):
            print(summary)

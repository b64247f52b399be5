"""The order in which engines are built, and how many at once."""

import contextlib
from collections import deque
from collections.abc import Iterator

from conformance.cases import Case

QUICK_BUILDS_AT_ONCE = 2
"""A quick build spends its time on the GPU, where processes slow each other. A second covers the pauses."""

Group = list[Case]
Lane = deque[Group]


def duties(groups: list[Group], jobs: int, backend: str) -> list[list[Lane]]:
    """For each worker, the lanes that it takes engines from, in order. The first worker has them all."""
    if backend != "tensorrt":
        return [[deque(groups)]] * jobs
    quick = deque(group for group in groups if not group[0].engine.compiles)
    compiling = deque(_pioneers_first([group for group in groups if group[0].engine.compiles]))
    return [[quick, compiling] if worker < QUICK_BUILDS_AT_ONCE else [compiling] for worker in range(jobs)]


def taken_from(lanes: list[Lane]) -> Iterator[Group]:
    """Several threads may take from one lane."""
    for lane in lanes:
        with contextlib.suppress(IndexError):
            while True:
                yield lane.popleft()


def _pioneers_first(groups: list[Group]) -> list[Group]:
    """One engine of each kind leads. By the time the others follow, its kernels are in the timing cache."""
    pioneers: dict[tuple[str, str, str], Group] = {}
    for group in groups:
        spec = group[0].engine
        pioneers.setdefault((spec.op, spec.dtype_label, spec.shape_mode), group)
    leading = {id(group) for group in pioneers.values()}
    return sorted(groups, key=lambda group: id(group) not in leading)

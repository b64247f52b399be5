"""Which worker builds which engine, and in what order."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import TypeVar

from conformance.cases import Case
from conformance.options import Target

QUICK_BUILDS_AT_ONCE = 2
"""A quick build spends its time on the GPU, where processes slow each other. A second covers the pauses."""

Group = list[Case]
T = TypeVar("T")


class Schedule:
    """A family's engines compile the same kernels, and a process keeps those, so it goes to one worker.

    Each worker takes its engines in a thread of its own. A deque's pops are atomic.
    """

    def __init__(self, groups: list[Group], target: Target) -> None:
        self._quick: deque[Group] = deque()
        self._quick_workers = QUICK_BUILDS_AT_ONCE if target.backend == "tensorrt" else len(groups)
        families: dict[tuple[str, bool], deque[Group]] = defaultdict(deque)
        for group in groups:
            spec = group[0].engine
            if target.needs_gpu and spec.compiles:
                families[spec.op, spec.shape_mode == "implicit"].append(group)
            else:
                self._quick.append(group)
        self._families = list(families.values())
        self._unclaimed = deque(self._families)

    def work_of(self, worker: int) -> Iterator[Group]:
        """Worker 0 alone would do it all."""
        if worker < self._quick_workers:
            yield from _drained(self._quick)
        for family in _drained(self._unclaimed):
            yield from _drained(family)
        while longest := max(self._families, key=len, default=None):
            with contextlib.suppress(IndexError):
                yield longest.pop()

    def cancel(self) -> None:
        for lane in (self._quick, *self._families):
            lane.clear()


def _drained(lane: deque[T]) -> Iterator[T]:
    with contextlib.suppress(IndexError):
        while True:
            yield lane.popleft()

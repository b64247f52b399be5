"""Which worker builds which engine, and in what order."""

import contextlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import TypeVar

from conformance.cases.case import Case
from conformance.runs.options import Target

Group = list[Case]
T = TypeVar("T")
EARLY_WORKERS = 3
"""So many workers keep the GPU busy with engines that move data, while the others finish compiling."""


class Schedule:
    """On a GPU an op's engines go to one worker, since a process keeps the kernels that they share.

    Engines that only move data come last. They compile little, and build fastest on a quiet GPU.
    Each worker takes its engines in a thread of its own. A deque's pops are atomic.
    """

    def __init__(self, groups: list[Group], target: Target) -> None:
        families: dict[object, deque[Group]] = defaultdict(deque)
        self._data_movement: deque[Group] = deque()
        # The largest ops start first, so that their compiling overlaps the others' use of the GPU.
        sizes = Counter(group[0].engine.op for group in groups if target.traits.needs_gpu)
        for group in sorted(groups, key=lambda group: -sizes[group[0].engine.op]):
            spec = group[0].engine
            if target.traits.needs_gpu and spec.moves_data:
                self._data_movement.append(group)
            else:
                families[
                    (spec.op, spec.shape_mode == "implicit") if target.traits.needs_gpu else None
                ].append(group)
        self._families = list(families.values())
        self._unclaimed = deque([*self._families, *[self._data_movement] * EARLY_WORKERS])

    def work(self) -> Iterator[Group]:
        """Whole families, then a share of the longest that is left, and then of those that move data."""
        for family in _drained(self._unclaimed):
            yield from _drained(family)
        while longest := max(self._families, key=len, default=None):
            with contextlib.suppress(IndexError):
                yield longest.popleft()
        yield from _drained(self._data_movement)

    def cancel(self) -> None:
        for family in (*self._families, self._data_movement):
            family.clear()


def _drained(lane: deque[T]) -> Iterator[T]:
    with contextlib.suppress(IndexError):
        while True:
            yield lane.popleft()

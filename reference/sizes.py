"""The limit on what a reference allocates, for the ops whose output can dwarf their inputs."""

import math
from collections.abc import Iterable

MAX_ELEMENTS = 1 << 28


class TooLarge(Exception):
    """Not `Unsupported`, after which the backend would still run the case, and allocate as much."""


def require_size(sizes: Iterable[int]) -> None:
    """An empty axis counts as 1, since work along the others still needs its tables."""
    shape = [max(size, 0) for size in sizes]
    if (elements := math.prod(filter(None, shape))) > MAX_ELEMENTS:
        raise TooLarge(f"shape {shape} spans {elements:,} elements, and may span at most {MAX_ELEMENTS:,}")

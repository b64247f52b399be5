"""Sizes that vary over a profile, and the shapes that every op meets."""

from collections.abc import Callable, Sequence

Size = int | tuple[int, ...]
"""A number, or the (min, opt, max) that it takes under a profile. A fourth one is its `mid`."""
Sizes = Sequence[Size]
POINTS = ("min", "opt", "max", "mid")
LONG = 4107
"""Odd, divisible by 3, and so long that fp16 does not hold the last index."""
LONGEST = 70_005
"""The same for 16-bit integers. In fp16 this count is infinite."""

ODD: list[list[Size]] = [
    [],
    [(9, 17, 37)],
    [(2, 3, 6), (6, 13, 19)],
    [(2, 3, 5), (3, 5, 8), (4, 7, 11)],
    [(1, 2, 4), (2, 3, 5), 6, (3, 5, 7)],
    [(1, 2, 3), (2, 3, 4), 4, (3, 5, 6), (2, 7, 8)],
    [(1, 2, 3), (2, 3, 3), 4, (2, 2, 3), 5, (2, 3, 4)],
]
"""By rank. Neighbours differ, so that a wrong axis shows."""


def at(size: Size, point: str) -> int:
    if isinstance(size, int):
        return size
    return (size[1] + size[2]) // 2 if point == "mid" and len(size) == 3 else size[POINTS.index(point)]


def derived(function: Callable[..., int], *sizes: Size) -> Size:
    """The function of these sizes, at each point."""
    values = tuple(function(*(at(size, point) for size in sizes)) for point in POINTS)
    return values[0] if all(isinstance(size, int) for size in sizes) else values


def ones(odd: Sizes) -> list[Size]:
    """Every second axis is 1."""
    return [size if axis % 2 else 1 if axis else (1, 1, 3) for axis, size in enumerate(odd)]


def single(odd: Sizes) -> list[Size]:
    return [1 if axis else (1, 1, 2) for axis in range(len(odd))]


def square(odd: Sizes, side: Size) -> list[Size]:
    """A wrong axis then gives wrong values, where other shapes would be refused."""
    return [at(side, "opt") if isinstance(size, int) else side for size in odd]


def empty(odd: Sizes, axis: int, is_static: bool) -> list[Size]:
    """Not at opt, where it can be helped: TensorRT is several times slower to time an empty tensor."""
    return [size if each != axis else 0 if is_static else (0, 2, 3) for each, size in enumerate(odd)]


def free(odd: Sizes) -> list[Size]:
    """The network sees every axis as dynamic, even one that the profile fixes."""
    return [(size,) * 3 if isinstance(size, int) else size for size in odd]


def long(thin: Sizes, axis: int, length: int) -> list[Size]:
    shape: list[Size] = [at(size, "min") if each else (1, 2, 2) for each, size in enumerate(thin)]
    shape[axis] = (length - 6, length, length + 6)
    return shape

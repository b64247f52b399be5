"""What the ops on batches of images or volumes share: layouts, and the padding around a sliding window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reference.dtypes import Array
from reference.errors import InvalidInput

Pads = list[tuple[int, int]]
"""Before and after each spatial axis."""


class Space(NamedTuple):
    """How many spatial axes an op has, and what it calls its two layouts."""

    axes: int
    channels_first: str
    channels_last: str


IMAGES = Space(2, "NCHW", "NHWC")
VOLUMES = Space(3, "NCDHW", "NDHWC")


def to_nchw(x: Array, layout: str, space: Space = IMAGES) -> Array:
    if x.ndim != 2 + space.axes:
        raise InvalidInput(f"the input must have rank {2 + space.axes}, not {x.ndim}")
    if layout not in (space.channels_first, space.channels_last, "AnyLayout"):
        raise InvalidInput(f"unknown layout {layout!r}")
    return np.moveaxis(x, -1, 1) if layout == space.channels_last else x


def from_nchw(x: Array, layout: str) -> Array:
    return np.moveaxis(x, 1, -1) if layout.endswith("C") else x


def require_pairs(axes: int = 2, /, **settings: Sequence[int]) -> None:
    """Each setting has a positive number for each spatial axis."""
    for name, numbers in settings.items():
        if len(numbers) != axes or min(numbers) < 1:
            raise InvalidInput(f"{name} must be {axes} positive numbers, not {list(numbers)}")


def pads_of(
    paddings: Sequence[int],
    algorithm: str,
    sizes: Sequence[int],
    window: Sequence[int],
    strides: Sequence[int],
) -> Pads:
    """SAME pads just enough for ceil(size / stride) windows, with the odd element at the end."""
    axes = len(sizes)
    if len(paddings) not in (axes, 2 * axes):
        raise InvalidInput(f"there must be {axes} or {2 * axes} paddings, not {list(paddings)}")
    if algorithm == "VALID":
        return [(0, 0)] * axes
    if algorithm == "SAME":
        totals = [
            max((-(-size // stride) - 1) * stride + width - size, 0)
            for size, width, stride in zip(sizes, window, strides, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]
    if algorithm != "EXPLICIT":
        raise InvalidInput(f"unknown padding_algorithm {algorithm!r}")
    if min(paddings) < 0:
        raise InvalidInput(f"paddings must not be negative: {list(paddings)}")
    if len(paddings) == axes:
        return [(pad, pad) for pad in paddings]
    return list(zip(paddings[::2], paddings[1::2], strict=True))

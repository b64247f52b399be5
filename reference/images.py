"""What the ops on batches of images share: layouts, and the padding around a sliding window."""

from collections.abc import Sequence

from reference.dtypes import Array
from reference.errors import InvalidInput

Pads = list[tuple[int, int]]
"""Before and after H, then W."""


def to_nchw(x: Array, layout: str) -> Array:
    if x.ndim != 4:
        raise InvalidInput(f"the input must have rank 4, not {x.ndim}")
    if layout not in ("NCHW", "NHWC", "AnyLayout"):
        raise InvalidInput(f"unknown layout {layout!r}")
    return x.transpose(0, 3, 1, 2) if layout == "NHWC" else x


def from_nchw(x: Array, layout: str) -> Array:
    return x.transpose(0, 2, 3, 1) if layout == "NHWC" else x


def require_pairs(**pairs: Sequence[int]) -> None:
    for name, pair in pairs.items():
        if len(pair) != 2 or min(pair) < 1:
            raise InvalidInput(f"{name} must be two positive numbers, not {list(pair)}")


def pads_of(
    paddings: Sequence[int],
    algorithm: str,
    sizes: Sequence[int],
    window: Sequence[int],
    strides: Sequence[int],
) -> Pads:
    """SAME pads just enough for ceil(size / stride) windows, with the odd element at the end."""
    if len(paddings) not in (2, 4):
        raise InvalidInput(f"there must be 2 or 4 paddings, not {list(paddings)}")
    if algorithm == "VALID":
        return [(0, 0), (0, 0)]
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
    if len(paddings) == 2:
        return [(pad, pad) for pad in paddings]
    return list(zip(paddings[::2], paddings[1::2], strict=True))

"""What the records of image ops share."""

from typing import Any

from conformance.planning.record import SHAPE, Factor, Row
from conformance.planning.sizes import Size, Sizes, at

LONG_SIDE = 2055
"""Images have several other axes, so theirs is the shortest that is long enough."""
LAYOUTS: Factor = {"": "NCHW", "nhwc": "NHWC"}
PADDINGS: Factor = {
    "": {"paddings": [0, 0]},
    "padded": {"paddings": [1, 2]},
    "uneven": {"paddings": [0, 1, 2, 1]},
    # The algorithm overrides the numbers.
    "same": {"padding_algorithm": "SAME", "paddings": [1, 1]},
    "valid": {"padding_algorithm": "VALID", "paddings": [1, 1]},
}
SIDED_PADDINGS: Factor = {
    "padded_after": {"paddings": [0, 1, 0, 1]},
    "padded_before": {"paddings": [1, 0, 1, 0]},
    "padded_alike": {"paddings": [1, 1, 2, 2]},
}
"""Each looks even if it is read in one order of the sides, and uneven in another."""
VOLUME_LAYOUTS: Factor = {"": "NCDHW", "ndhwc": "NDHWC"}
VOLUME_PADDINGS: Factor = {
    "": {"paddings": [0, 0, 0]},
    "padded": {"paddings": [1, 0, 2]},
    "uneven": {"paddings": [1, 0, 0, 2, 2, 1]},
    "same": {"padding_algorithm": "SAME", "paddings": [1, 1, 1]},
    "valid": {"padding_algorithm": "VALID", "paddings": [1, 1, 1]},
}


def in_layout(layout: str, channels_first: Sizes) -> Sizes:
    batch, *others = channels_first
    return [batch, *others[1:], *others[:1]] if layout.endswith("C") else channels_first


def weighted(row: Row, size: Size) -> Size:
    """An axis that weights have too. It has one size, though the network need not know that."""
    return (
        size
        if row.labels[SHAPE] == "free" and len(set(size if isinstance(size, tuple) else [])) == 1
        else at(size, "opt")
    )


def padding_of(a: Any) -> Any:
    """As Paddle's functions take it."""
    return a.paddings if a.padding_algorithm == "EXPLICIT" else a.padding_algorithm

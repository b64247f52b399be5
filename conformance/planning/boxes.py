"""What the records of ops on boxes share."""

import numpy as np

from conformance.cases.data import Draw
from reference.dtypes import Array


def uniform(draw: Draw, low: float, high: float) -> Array:
    """Evenly spread, with more digits than fp32 holds."""
    return np.asarray(low + (high - low) * draw.below(2**40) / 2**40)


def box_counts(slot: str, draw: Draw) -> Array:
    """RoisNum: how many of this slot's boxes each image has. Images differ, and some have none."""
    total = draw.shapes[slot][0]
    ends = np.sort(draw.below(total + 1))
    ends[-1:] = total
    return np.diff(ends, prepend=0)

from collections.abc import Sequence

from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPES, Array


@operator(dtypes=tuple(DTYPES), training_outputs=("XShape",), moves_data=lambda attrs: True)
def squeeze2(x: Array, *, axes: Sequence[int] = ()) -> Array:
    """Drop the listed axes, or all axes, whose size is 1. Other listed axes stay."""
    listed = {normalize_axis(axis, x.ndim) for axis in axes} or set(range(x.ndim))
    return x.reshape([size for axis, size in enumerate(x.shape) if size != 1 or axis not in listed])

from typing import Any

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.ops.elementwise import binary
from conformance.planning.record import (
    Input,
    Record,
    example,
)
from reference.broadcasting import aligned
from reference.dtypes import Array, is_float


def _tiny_gaps(draw: Draw) -> Array:
    """`equal` ignores a difference below 1e-15."""
    if is_float(draw.dtype) and draw.kind == "zeros":
        return draw.among([0.0, -0.0, 4e-16, -4e-16, 2e-15, 1e-9, 1])
    return of_kind(draw)


def _shape_ignores_axis(a: Any, x: Array, y: Array) -> bool:
    return len({np.broadcast(*aligned(x, y, axis)).shape for axis in (a.axis, -1)}) > 1


def _comparison(names: str, **more: Any) -> Record:
    invalid = {
        "mismatch": example(X=[2, 3, 4], Y=[2, 3]),
        "mismatch_at_the_end": example(X=[2, 3, 4], Y=[3], axis=1),
        "two_dtypes": example(X=[2, 3], Y=Input([2, 3], "int32")),
    }
    quirks = {"the values follow `axis`, and the output's shape does not": _shape_ignores_axis}
    return binary(names.split()[0], names, invalid=invalid, legacy_quirks=quirks, **more)


_TINY_GAPS = {"X": _tiny_gaps, "Y": _tiny_gaps}

RECORDS = [
    _comparison("equal", makers=_TINY_GAPS),
    _comparison("less_than"),
    _comparison("greater_than"),
    _comparison("not_equal", makers=_TINY_GAPS),
    _comparison("less_equal less_equal_", makers=_TINY_GAPS),
    _comparison("greater_equal greater_equal_", makers=_TINY_GAPS),
]

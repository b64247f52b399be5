import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.ops.elementwise import DIVISION, binary, divisors
from conformance.planning.record import (
    Input,
    example,
)
from reference.dtypes import Array, is_float


def _within_fp16(draw: Draw) -> Array:
    """Floats keep to fp16's range, so that a quotient has at most 30 bits."""
    if is_float(draw.dtype) and draw.kind in ("bits", "extremes"):
        halves = of_kind(Draw(str(draw.raw()[:1]), np.dtype(np.float16), draw.size, draw.kind))
        return halves.astype(np.float32).astype(draw.dtype)
    return of_kind(draw)


def _moduli(draw: Draw) -> Array:
    return (_within_fp16 if is_float(draw.dtype) else divisors)(draw)


_HUGE = Input([3], values=[2.0**60, -1.3 * 2.0**61, 1.7 * 2.0**64])

RECORDS = [
    binary("elementwise_floordiv", "floor_divide", makers={"Y": divisors}, quirks=DIVISION),
    binary(
        "elementwise_mod",
        "remainder remainder_",
        makers={"X": _within_fp16, "Y": _moduli},
        examples={"huge_quotient": example("opt", X=_HUGE, Y=[35, 3])},
        quirks=DIVISION,
    ),
]

"""Logic on each bit of an integer, in two's complement. A bool is one bit."""

from typing import Any

import numpy as np

from reference.broadcasting import aligned, of_two
from reference.dtypes import INTEGERS, Array
from reference.pointwise import pointwise

_DTYPES = (*INTEGERS, "int8", "bool")


@of_two(dtypes=_DTYPES)
def bitwise_and(x: Array, y: Array) -> Any:
    return np.bitwise_and(*aligned(x, y, -1))


@of_two(dtypes=_DTYPES)
def bitwise_or(x: Array, y: Array) -> Any:
    return np.bitwise_or(*aligned(x, y, -1))


@pointwise(dtypes=_DTYPES)
def bitwise_not(x: Array) -> Any:
    return ~x

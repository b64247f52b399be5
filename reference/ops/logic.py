"""Ops that give truth values. A number is true unless it is zero, so NaN is true."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reference.broadcasting import NUMBERS, Binary, aligned, of_two
from reference.dtypes import DTYPES, INTEGERS, Array
from reference.ops.reductions import reduced_axes
from reference.pointwise import pointwise


def _connective(name: str, function: Binary) -> None:
    @of_two(name, dtypes=tuple(DTYPES))
    def broadcast(x: Array, y: Array) -> Any:
        return function(*aligned(x != 0, y != 0, -1))


_connective("logical_and", np.logical_and)
_connective("logical_or", np.logical_or)
_connective("logical_xor", np.logical_xor)


@pointwise(dtypes=tuple(DTYPES))
def logical_not(x: Array) -> Any:
    return x == 0


@pointwise(dtypes=NUMBERS)
def isnan_v2(x: Array) -> Any:
    return np.isnan(x)


def _quantifier(name: str, fold: Callable[..., Any]) -> None:
    # The rule of a pointwise op suits these too: exact, and a subnormal may be read as zero.
    @pointwise(name, dtypes=("float32", "float64", *INTEGERS, "bool"))
    def reduce(
        x: Array,
        *,
        dim: Sequence[int] = (0,),
        keep_dim: bool = False,
        reduce_all: bool = False,
        in_dtype: int = -1,
        out_dtype: int = -1,
    ) -> Any:
        """Fold the axes in `dim`, or all axes if it is empty. Of no elements, all are true and none is."""
        return fold(x != 0, reduced_axes(x.ndim, dim, reduce_all), keepdims=keep_dim)


_quantifier("reduce_any", np.any)
_quantifier("reduce_all", np.all)

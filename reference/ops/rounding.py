"""Ops that take a number to a step. They leave integers as they are, but for sign."""

from collections.abc import Iterator

import numpy as np

from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.pointwise import Terms, pointwise


@pointwise(dtypes=(*FLOATS, *INTEGERS, "int8"))
def ceil(x: Array) -> Array:
    return np.ceil(x) if is_float(x.dtype) else x


@pointwise(dtypes=(*FLOATS, *INTEGERS, "int8"))
def sign(x: Array) -> Array:
    """NaN stays."""
    return np.asarray(np.sign(x))


def _shifted(x: Array, decimals: int) -> Array:
    power = np.float64(10) ** abs(decimals)
    return np.asarray(x * power if decimals > 0 else x / power)


def _round_slack(terms: Terms) -> Array:
    """The power of ten and the shift there are rounded, and the shift back may be a fast division."""
    return np.asarray(3 * terms.kernel_eps * abs(terms.out) * bool(terms.attrs["decimals"]))


def _rounded_shifts(terms: Terms) -> Iterator[Array]:
    """A rounded shift may cross a tie, or overflow as Paddle's does. A true tie has one answer."""
    if decimals := terms.attrs["decimals"]:
        shifted, error = _shifted(terms.x, decimals), 2 * terms.kernel_eps
        is_tie = (shifted % 1 == 0.5) & (abs(shifted) < 1 / error)
        for factor in (1 - error, 1 + error):
            yield np.where(is_tie, terms.out, _shifted(np.rint(shifted * factor), -decimals))
        may_overflow = np.maximum(abs(shifted), abs(terms.x)) > terms.kernel_max * (1 - error)
        yield np.where(may_overflow, terms.x * np.inf, terms.out)


@pointwise("round", dtypes=FLOATS + INTEGERS, slack=_round_slack, also=_rounded_shifts)
def round_to_decimals(x: Array, *, decimals: int = 0) -> Array:
    """A tie goes to the even step. Integers stay even where `decimals` is negative."""
    return _shifted(np.rint(_shifted(x, decimals)), -decimals) if is_float(x.dtype) else x

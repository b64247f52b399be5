"""The circular and hyperbolic functions, and their inverses. Outside its domain each gives NaN."""

from collections.abc import Iterator

import ml_dtypes
import numpy as np

from reference.dtypes import Array
from reference.pointwise import Terms, pointwise

_FAST_MATH = 2
"""The ULPs that a fast division or square root adds inside a function of CUDA's library."""


def _wave_error(terms: Terms) -> Array:
    """That of sin.approx and cos.approx, which is absolute: 2^-20.5 on one turn, and 2^-14.7 on fifty.

    It grows with x because the hardware truncates x / 2 pi to fp32.
    """
    return np.asarray(terms.kernel_eps * (2**2.5 + 1.5 * abs(terms.x)))


def _wave_slack(terms: Terms) -> Array:
    return np.asarray(np.minimum(_wave_error(terms), 1 + abs(terms.out)))


@pointwise(ulps=1, slack=_wave_slack)
def sin(x: Array) -> Array:
    return np.asarray(np.sin(x))


@pointwise(ulps=1, slack=_wave_slack)
def cos(x: Array) -> Array:
    return np.asarray(np.cos(x))


def _tan_slack(terms: Terms) -> Array:
    """__tanf is the quotient of those two. Where the cosine may come out as 0, it may be any number."""
    error = _wave_error(terms)
    least_cosine = abs(np.cos(terms.x)) - error
    by_quotient = error * (1 + abs(np.tan(terms.x))) / least_cosine
    return np.asarray(np.where(least_cosine > 0, by_quotient, np.finfo(np.float64).max))


def _tan_overflows(terms: Terms) -> Iterator[Array]:
    for infinity in (np.inf, -np.inf):
        reach = np.sign(infinity) * np.tan(terms.x) + _tan_slack(terms)
        yield np.where(reach >= float(ml_dtypes.finfo(terms.dtype).max), infinity, terms.out)


@pointwise(ulps=3, slack=_tan_slack, also=_tan_overflows)
def tan(x: Array) -> Array:
    return np.asarray(np.tan(x))


def _from_library(name: str, function: np.ufunc, ulps: int) -> None:
    """`ulps` is the largest error that CUDA 11 or 12 documents."""

    @pointwise(name, ulps=ulps + _FAST_MATH)
    def formula(x: Array) -> Array:
        return np.asarray(function(x))


_from_library("asin", np.arcsin, ulps=4)
_from_library("acos", np.arccos, ulps=3)
_from_library("atan", np.arctan, ulps=2)
_from_library("sinh", np.sinh, ulps=3)
_from_library("cosh", np.cosh, ulps=2)
_from_library("asinh", np.arcsinh, ulps=3)
_from_library("acosh", np.arccosh, ulps=4)
_from_library("atanh", np.arctanh, ulps=3)

"""Measures outputs against the checks of an op's rule."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Holds
from reference.dtypes import Array, bits, is_float
from reports.results import Accuracy, Mismatch

MAX_MISMATCHES = 5


@dataclass
class Comparison:
    reason: str = ""
    """Empty when every check holds."""
    accuracy: Accuracy | None = None
    mismatches: list[Mismatch] = field(default_factory=list)


def compare(checks: Iterable[Close | Holds]) -> Comparison:
    comparison = Comparison()
    for check in checks:
        if isinstance(check, Holds):
            wrong = ~check.mask
        else:
            wrong, accuracy = _measure(check)
            comparison.accuracy = _worst(comparison.accuracy, accuracy)
        if not comparison.reason and wrong.any():
            comparison.mismatches = _mismatches(check, wrong)
            first = comparison.mismatches[0]
            what = f" ({check.what})" if isinstance(check, Close) and check.what else ""
            comparison.reason = (
                f"{first.output}{first.index}{what} is {first.got}, expected {first.expected}; "
                f"{np.count_nonzero(wrong)} of {wrong.size} elements are wrong"
            )
    if not comparison.reason and comparison.accuracy is None:
        comparison.reason = "the op's rule compared nothing"
    return comparison


def _mismatches(check: Close | Holds, wrong: Array) -> list[Mismatch]:
    found = []
    for flat in np.flatnonzero(wrong)[:MAX_MISMATCHES]:
        index = np.unravel_index(flat, check.got.shape)
        expected = check.want if isinstance(check, Holds) else _text(check.want[index])
        found.append(Mismatch(check.output, [int(each) for each in index], _text(check.got[index]), expected))
    return found


def _text(value: Array) -> str:
    return str(np.float32(value) if value.dtype.name == "bfloat16" else value)


def _measure(check: Close) -> tuple[Array, Accuracy]:
    """Which elements are out of bounds, and the largest errors. Only elements whose bits differ cost time."""
    wrong = (bits(check.got) != bits(check.want)).ravel()
    accuracy = Accuracy(0.0, 0.0, 0.0, float(check.ulps), check.want.dtype.name)
    if not wrong.any():
        return wrong, accuracy
    got, want = check.got.ravel()[wrong], check.want.ravel()[wrong]
    with np.errstate(all="ignore"):
        if is_float(want.dtype):
            ulps, absolute = _float_errors(got, want, check)
        else:
            ulps = absolute = _distance(got.astype(np.int64), want.astype(np.int64))
        relative = np.where(absolute == 0, 0, absolute / abs(want.astype(np.float64)))
    accuracy.max_abs, accuracy.max_rel, accuracy.max_ulp = map(_largest, (absolute, relative, ulps))
    if check.slack is None:
        wrong[wrong] = ulps > check.ulps
        return wrong, accuracy
    # Each element has a bound of its own. The one that comes nearest to it is recorded.
    with np.errstate(all="ignore"):
        unit = _ulp(want)
        bounds = check.ulps + np.broadcast_to(check.slack, check.want.shape).ravel()[wrong] / unit
        ulps = np.where(np.isfinite(ulps) & (ulps > 0), np.maximum(absolute / unit, absolute == 0), ulps)
        is_within = (ulps == 0) | (np.isfinite(ulps) & (ulps <= bounds))
        nearest = int(np.argmax(np.where(is_within, np.nan_to_num(ulps / bounds), np.inf)))
    bound = float(bounds[nearest]) if np.isfinite(bounds[nearest]) else accuracy.bound_ulp
    accuracy.max_ulp, accuracy.bound_ulp = _largest(ulps[nearest]), bound
    wrong[wrong] = ~is_within
    return wrong, accuracy


def _ulp(values: Array) -> Array:
    if not is_float(values.dtype):
        return np.ones(values.shape)
    limits = ml_dtypes.finfo(values.dtype)
    _, exponents = np.frexp(np.maximum(abs(values.astype(np.float64)), float(limits.tiny)))
    return np.asarray(np.ldexp(float(limits.eps), exponents - 1))


def _distance(a: Array, b: Array) -> Array:
    """|a - b| of int64 arrays, which may not fit int64."""
    return np.asarray(bits(np.maximum(a, b)) - bits(np.minimum(a, b)), np.float64)


def _rank(floats: Array) -> Array:
    """Each float's place on the line of all floats of its dtype, with both zeros at 0."""
    magnitude = bits(abs(floats)).astype(np.int64)
    return np.where(np.signbit(floats), -magnitude, magnitude)


def _float_errors(got: Array, want: Array, check: Close) -> tuple[Array, Array]:
    wide_got, wide_want = got.astype(np.float64), want.astype(np.float64)
    ulps, absolute = _distance(_rank(got), _rank(want)), abs(wide_got - wide_want)
    if not check.zeros_tie:
        ulps[(wide_got == 0) & (wide_want == 0)] = 1
    if check.may_flush:
        # The smallest normal counts too: a result that is flushed before rounding may round up to it.
        ulps[(wide_got == 0) & (abs(wide_want) <= float(ml_dtypes.finfo(want.dtype).tiny))] = 0
    for errors in (ulps, absolute):
        errors[~np.isfinite(wide_got) | ~np.isfinite(wide_want)] = math.inf
        errors[np.isnan(wide_got) & np.isnan(wide_want)] = 0
    return ulps, absolute


def _largest(errors: Array) -> float | None:
    largest = float(errors.max())
    return largest if math.isfinite(largest) else None


def _worst(a: Accuracy | None, b: Accuracy) -> Accuracy:
    """The errors of the check that comes nearest to its bound, or goes furthest past it."""

    def excess(each: Accuracy) -> float:
        return math.inf if each.max_ulp is None else each.max_ulp - each.bound_ulp

    return b if a is None or excess(b) > excess(a) else a

"""What a result records of its checks: the first fault, and the largest errors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from reference.accuracy import Close, Holds
from reference.dtypes import Array
from reference.judging import Errors, element, errors_of, fault, wrong_in
from reports.results import Accuracy, Mismatch

MAX_MISMATCHES = 5


@dataclass
class Comparison:
    reason: str = ""
    """Empty when every check holds."""
    accuracy: Accuracy | None = None
    mismatches: list[Mismatch] = field(default_factory=list)
    by_output: dict[str, Accuracy] = field(default_factory=dict)


def compare(checks: Iterable[Close | Holds]) -> Comparison:
    comparison = Comparison()
    for check in checks:
        if isinstance(check, Holds):
            wrong = wrong_in(check)
        else:
            errors = errors_of(check)
            wrong, accuracy = errors.wrong, _accuracy(check, errors)
            comparison.accuracy = _worst(comparison.accuracy, accuracy)
            comparison.by_output[check.output] = _worst(comparison.by_output.get(check.output), accuracy)
        if not comparison.reason and wrong.any():
            comparison.reason = fault(check, wrong)
            firsts = np.flatnonzero(wrong)[:MAX_MISMATCHES].tolist()
            comparison.mismatches = [Mismatch(check.output, *element(check, each)) for each in firsts]
    if not comparison.reason and comparison.accuracy is None:
        comparison.reason = "the op's rule compared nothing"
    return comparison


def _accuracy(check: Close, errors: Errors) -> Accuracy:
    """Where each element has a bound of its own, the one that comes nearest to it is recorded."""
    differs, ulps, absolute, bounds = errors
    if not ulps.size:
        return Accuracy(0.0, 0.0, 0.0, float(check.ulps), check.want.dtype.name)
    with np.errstate(all="ignore"):
        relative = np.where(absolute == 0, 0, absolute / abs(check.want.ravel()[differs].astype(np.float64)))
        shares = np.where(errors.wrong[differs], np.inf, np.nan_to_num(ulps / bounds))
    nearest = int(np.argmax(ulps if check.slack is None else shares))
    bound = float(bounds[nearest] if np.isfinite(bounds[nearest]) else check.ulps)
    return Accuracy(
        _largest(absolute), _largest(relative), _largest(ulps[nearest]), bound, check.want.dtype.name
    )


def _largest(errors: Array) -> float | None:
    largest = float(errors.max())
    return largest if math.isfinite(largest) else None


def _worst(a: Accuracy | None, b: Accuracy) -> Accuracy:
    """The errors of the check that comes nearest to its bound, or goes furthest past it."""

    def excess(each: Accuracy) -> float:
        return math.inf if each.max_ulp is None else each.max_ulp - each.bound_ulp

    return b if a is None or excess(b) > excess(a) else a

"""Whether outputs are right. Repro scripts carry this very source, so it needs NumPy alone."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from ml_dtypes import finfo

from reference.accuracy import Close, Holds, Outcome, Rule
from reference.dtypes import Array, Tensors, bits, is_float


class Errors(NamedTuple):
    """Of the elements whose bits differ, in row-major order."""

    differs: Array
    ulps: Array
    absolute: Array
    bounds: Array

    @property
    def wrong(self) -> Array:
        wrong = self.differs.copy()
        wrong[wrong] = (self.ulps != 0) & ~(np.isfinite(self.ulps) & (self.ulps <= self.bounds))
        return wrong


def misfit(got: Tensors, want: Tensors, open_ended: Collection[str] = ()) -> str:
    """The outputs that are `open_ended` may have any number of rows."""
    for name, array in want.items():
        if name not in got:
            return f"there is no output {name}"
        if got[name].dtype != array.dtype:
            return f"{name} has dtype {got[name].dtype}, expected {array.dtype}"
        first = int(name in open_ended)
        if got[name].ndim != array.ndim or got[name].shape[first:] != array.shape[first:]:
            return f"{name} has shape {list(got[name].shape)}, expected {list(array.shape)}"
    return ""


class Rounding(NamedTuple):
    """A way in which an engine may use fp16 inside, and the outputs that follow from it."""

    inputs: tuple[str, ...] | None
    """Those that are rounded before it computes in fp32. None where all its tensors are fp16."""
    want: Tensors


def decisive_checks(rule: Rule, outcome: Outcome, roundings: Iterable[Rounding]) -> list[Close | Holds]:
    """Those of the first rounding under which the outputs are right, if they are not so without one."""
    checks = [settled(each) for each in rule(outcome)]
    for rounding in roundings if roundings and first_fault(checks) else ():
        seen = under(rounding, outcome)
        # Rounding must not turn a wrong number into the right infinity.
        if rounding.inputs is None and any(
            (np.isfinite(seen.got[name]) != np.isfinite(got)).any() for name, got in outcome.got.items()
        ):
            continue
        others = [settled(each) for each in rule(seen)]
        if not first_fault(others):
            return others
        checks = others if rounding.inputs is None else checks
    return checks


def under(rounding: Rounding, outcome: Outcome) -> Outcome:
    if rounding.inputs is None:
        return Outcome(in_fp16(outcome.got), rounding.want, in_fp16(outcome.inputs), outcome.attrs)
    got = {name: _before_rounding(each, rounding.want[name]) for name, each in outcome.got.items()}
    return Outcome(got, rounding.want, rounded(outcome.inputs, rounding.inputs), outcome.attrs)


def _before_rounding(got: Array, want: Array) -> Array:
    """For each element that fp16 holds, the fp32 number nearest to `want` that rounds to it."""
    if got.dtype != np.float32 or got.shape != want.shape:
        return got
    with np.errstate(all="ignore"):
        half, wanted = got.astype(np.float16), want.astype(np.float16)
        midway = (got + np.nextafter(half, wanted)) / 2
        is_near = (half == got) & (half != wanted) & np.isfinite(midway)
        return np.where((half == got) & (bits(half) == bits(wanted)), want, np.where(is_near, midway, got))


def rounded(tensors: Tensors, names: Collection[str]) -> Tensors:
    halves = in_fp16({name: tensors[name] for name in names})
    return {**tensors, **{name: each.astype(tensors[name].dtype) for name, each in halves.items()}}


def in_fp16(tensors: Tensors) -> Tensors:
    with np.errstate(over="ignore", invalid="ignore"):
        return {name: x.astype(np.float16) if x.dtype == np.float32 else x for name, x in tensors.items()}


def settled(check: Close | Holds) -> Close | Holds:
    """With one expected value for each element: another right answer, where only that admits it."""
    if isinstance(check, Holds):
        return check
    for want, slack in check.also:
        other = replace(check, want=want, slack=slack)
        is_met = (wrong_in(check) & ~wrong_in(other)).reshape(want.shape)
        slack = None if slack is None or check.slack is None else np.where(is_met, slack, check.slack)
        check = replace(check, want=np.where(is_met, want, check.want), slack=slack, also=())
    return check


def first_fault(checks: Iterable[Close | Holds]) -> str:
    return next((fault(check, wrong) for check in checks if (wrong := wrong_in(check)).any()), "")


def wrong_in(check: Close | Holds) -> Array:
    return ~np.ravel(check.mask) if isinstance(check, Holds) else errors_of(check).wrong


def fault(check: Close | Holds, wrong: Array) -> str:
    index, got, want = element(check, int(wrong.argmax()))
    what = f" ({check.what})" if isinstance(check, Close) and check.what else ""
    share = f"{wrong.sum()} of {wrong.size} elements are wrong"
    return f"{check.output}{index}{what} is {got}, expected {want}; {share}"


def element(check: Close | Holds, position: int) -> tuple[list[int], str, str]:
    def text(values: Array) -> str:
        return str(np.float32(values[index]) if values.dtype.name == "bfloat16" else values[index])

    index = np.unravel_index(position, check.got.shape)
    return (
        list(map(int, index)),
        text(check.got),
        check.want if isinstance(check, Holds) else text(check.want),
    )


def errors_of(check: Close) -> Errors:
    differs = np.ravel(bits(check.got) != bits(check.want))
    got, want = check.got.ravel()[differs], check.want.ravel()[differs]
    bounds = np.full(got.shape, float(check.ulps))
    if not got.size:
        return Errors(differs, bounds, bounds, bounds)
    with np.errstate(all="ignore"):
        if is_float(want.dtype):
            ulps, absolute = _float_errors(got, want, check)
        else:
            ulps = absolute = _distance(got.astype(np.int64), want.astype(np.int64))
        if check.slack is not None:
            unit = _ulp(want)
            bounds += np.broadcast_to(check.slack, check.want.shape).ravel()[differs] / unit
            ulps = np.where(np.isfinite(ulps) & (ulps > 0), np.maximum(absolute / unit, absolute == 0), ulps)
    return Errors(differs, ulps, absolute, bounds)


def _float_errors(got: Array, want: Array, check: Close) -> tuple[Array, Array]:
    wide_got, wide_want = got.astype(np.float64), want.astype(np.float64)
    ulps, absolute = _distance(_rank(got), _rank(want)), abs(wide_got - wide_want)
    if not check.zeros_tie:
        ulps[(wide_got == 0) & (wide_want == 0)] = 1
    if check.may_flush:
        # The smallest normal counts too: a result that is flushed before rounding may round up to it.
        ulps[(wide_got == 0) & (abs(wide_want) <= float(finfo(want.dtype).tiny))] = 0
    for errors in (ulps, absolute):
        errors[~np.isfinite(wide_got) | ~np.isfinite(wide_want)] = math.inf
        errors[np.isnan(wide_got) & np.isnan(wide_want)] = 0
    return ulps, absolute


def _ulp(values: Array) -> Array:
    if not is_float(values.dtype):
        return np.ones(values.shape)
    limits = finfo(values.dtype)
    _, exponents = np.frexp(np.maximum(abs(values.astype(np.float64)), float(limits.tiny)))
    return np.asarray(np.ldexp(float(limits.eps), exponents - 1))


def _distance(a: Array, b: Array) -> Array:
    """|a - b| of int64 arrays, which may not fit int64."""
    return np.asarray(bits(np.maximum(a, b)) - bits(np.minimum(a, b)), np.float64)


def _rank(floats: Array) -> Array:
    """Each float's place on the line of all floats of its dtype, with both zeros at 0."""
    magnitude = bits(abs(floats)).astype(np.int64)
    return np.where(np.signbit(floats), -magnitude, magnitude)

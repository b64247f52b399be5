"""What the pointwise ops share: one rounding of exact maths, and the terms in which they state a bound."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Outcome, Rule, arithmetic, as_compared
from reference.catalogue import catalogue, operator
from reference.dtypes import FLOATS, Array, Tensors, is_float

Formula = Callable[..., Any]
TINY = float(np.finfo(np.float32).tiny)
LOG_ERROR = 2**1.59
"""On [0.5, 2] __logf is off by 2^-21.41, which is this many eps."""
SATURATED = 20
"""Beyond this, tanh and erf are 1 in fp32, and add no error. In fp64 it takes twice as much."""


@dataclass(frozen=True)
class Terms:
    """What a slack is computed from. The tensors are float64."""

    inputs: Tensors
    attrs: Mapping[str, Any]
    out: Array
    dtype: np.dtype[Any]
    """The result's."""

    @property
    def x(self) -> Array:
        return self.inputs["X"]

    @property
    def kernel_max(self) -> float:
        return float(np.finfo(np.float32 if self.kernel_eps > 2**-30 else np.float64).max)

    @property
    def eps(self) -> float:
        """The largest relative size of an ULP of the result's dtype. One rounding costs half of it."""
        return float(ml_dtypes.finfo(self.dtype).eps)

    @property
    def kernel_eps(self) -> float:
        """Kernels compute the functions of 16-bit floats in fp32."""
        return min(self.eps, float(np.finfo(np.float32).eps))


Slack = Callable[[Terms], Any]
Alternatives = Callable[[Terms], Iterable[Any]]
"""Other right answers. Each holds `out` where an element has no other."""


def underflow(terms: Terms) -> Array:
    """One fp32 subnormal may stand for another, since a kernel may take both for zero."""
    return np.where(abs(terms.out) < TINY, 2 * TINY, 0)


def exp_error(argument: Array, terms: Terms) -> Array:
    """__expf is off by 2 + 1.173 |x| ULPs, as it rounds x log2(e). This is the second term, as a ratio."""
    return np.asarray(1.173 * abs(argument).clip(max=750) * terms.kernel_eps)


def tanh_error(argument: Array) -> Array:
    """tanh.approx.f32 is off by 2^-11 of its result."""
    return np.where(abs(argument) < SATURATED, 2.0**-11 * abs(np.tanh(argument)), 0)


def pointwise(
    name: str = "",
    *,
    ulps: int = 0,
    slack: Slack | None = None,
    also: Alternatives | None = None,
    dtypes: tuple[str, ...] = FLOATS,
    check: Callable[..., None] | None = None,
    doubles: tuple[str, ...] = (),
    **signature: Any,
) -> Callable[[Formula], Formula]:
    """Add a formula to the catalogue. `ulps` is its error in fp32, which moves a 16-bit result by 1 at most.

    The formula is given floats as float64, and float attributes as the float32 that Paddle saves, but for
    `doubles`. `check` sees the tensors first, in their own dtypes.
    """

    def register(formula: Formula) -> Formula:
        @functools.wraps(formula)
        def rounded(x: Array, *others: Array | None, **attrs: Any) -> Array:
            held = {key: value if key in doubles else _held(value) for key, value in attrs.items()}
            if check:
                check(x, *others)
            out = np.asarray(formula(*map(_widened, (x, *others)), **held))
            return out.astype(x.dtype) if is_float(x.dtype) and is_float(out.dtype) else out

        op = name or formula.__name__
        operator(op, dtypes=dtypes, doubles=doubles, rule=_rule(op, ulps, slack, also), **signature)(rounded)
        return formula

    return register


def _held(value: Any) -> Any:
    return float(np.float32(value)) if isinstance(value, float) else value


def _widened(tensor: Array | None) -> Array | None:
    return tensor.astype(np.float64) if tensor is not None and is_float(tensor.dtype) else tensor


def _rule(op: str, ulps: int, slack: Slack | None, also: Alternatives | None) -> Rule:
    def rule(outcome: Outcome) -> Iterator[Close]:
        want = outcome.want["Out"]

        def terms(reading: Array) -> Terms:
            inputs = {slot: each.astype(np.float64) for slot, each in outcome.inputs.items()}
            doubles = catalogue()[op].doubles
            attrs = {key: value if key in doubles else _held(value) for key, value in outcome.attrs.items()}
            return Terms(inputs, attrs, reading.astype(np.float64), want.dtype)

        def allowed(reading: Array) -> Array | None:
            if not (slack and is_float(want.dtype)):
                return None
            return np.asarray(np.nan_to_num(slack(terms(reading)), posinf=0))

        with np.errstate(all="ignore"):
            bound = 0 if not is_float(want.dtype) else min(ulps, 1) if want.itemsize == 2 else ulps
            (check,) = arithmetic(outcome, bound, allowed(want))
            readings = list(_flushed_reading(op, outcome))
            if also and is_float(want.dtype):
                readings += [np.asarray(each).astype(want.dtype) for each in also(terms(want))]
            others = tuple((each, allowed(each)) for each in readings)
        yield replace(check, also=others)

    return rule


def _flushed_reading(op: str, outcome: Outcome) -> Iterator[Array]:
    """A kernel may read a subnormal input as zero, which turns log's -92 into -inf. Both are right."""
    flushed = {slot: _flushed(each) for slot, each in outcome.inputs.items()}
    if any(flushed[slot].tobytes() != each.tobytes() for slot, each in outcome.inputs.items()):
        kept, other = (catalogue()[op](each, outcome.attrs)["Out"] for each in (outcome.inputs, flushed))
        yield np.where((kept == other) | ((kept != kept) & (other != other)), outcome.want["Out"], other)


def _flushed(values: Array) -> Array:
    return np.copysign(as_compared(values), values) if is_float(values.dtype) else values

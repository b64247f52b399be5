"""What the pointwise ops share: one rounding of exact maths, and the terms in which they state a bound."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Outcome, Rule, arithmetic, as_compared
from reference.catalogue import catalogue, operator
from reference.dtypes import FLOATS, Array, Tensors, is_float

Formula = Callable[..., Any]
TINY = float(np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class Terms:
    """What a slack is computed from. The tensors are float64."""

    inputs: Tensors
    attrs: Mapping[str, Any]
    out: Array
    eps: float
    """The largest relative size of an ULP of the result's dtype. One rounding costs half of it."""

    @property
    def x(self) -> Array:
        return self.inputs["X"]

    @property
    def kernel_eps(self) -> float:
        """Kernels compute the functions of 16-bit floats in fp32."""
        return min(self.eps, float(np.finfo(np.float32).eps))


Slack = Callable[[Terms], Any]


def underflow(terms: Terms) -> Array:
    """One fp32 subnormal may stand for another, since a kernel may take both for zero."""
    return np.where(abs(terms.out) < TINY, 2 * TINY, 0)


def pointwise(
    name: str = "",
    *,
    ulps: int = 0,
    slack: Slack | None = None,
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
        operator(op, dtypes=dtypes, doubles=doubles, rule=_rule(op, ulps, slack), **signature)(rounded)
        return formula

    return register


def _held(value: Any) -> Any:
    return float(np.float32(value)) if isinstance(value, float) else value


def _widened(tensor: Array | None) -> Array | None:
    return tensor.astype(np.float64) if tensor is not None and is_float(tensor.dtype) else tensor


def _rule(op: str, ulps: int, slack: Slack | None) -> Rule:
    def rule(outcome: Outcome) -> Iterator[Close]:
        want = outcome.want["Out"]

        def allowed(reading: Array) -> Array | None:
            if not (slack and is_float(want.dtype)):
                return None
            inputs = {slot: each.astype(np.float64) for slot, each in outcome.inputs.items()}
            eps = float(ml_dtypes.finfo(want.dtype).eps)
            return np.asarray(
                np.nan_to_num(slack(Terms(inputs, outcome.attrs, reading.astype(np.float64), eps)), posinf=0)
            )

        with np.errstate(all="ignore"):
            bound = 0 if not is_float(want.dtype) else min(ulps, 1) if want.itemsize == 2 else ulps
            (check,) = arithmetic(outcome, bound, allowed(want))
            also = [(each, allowed(each)) for each in _flushed_reading(op, outcome)]
        yield replace(check, also=tuple(also))

    return rule


def _flushed_reading(op: str, outcome: Outcome) -> Iterator[Array]:
    """A kernel may read a subnormal input as zero, which turns log's -92 into -inf. Both are right."""
    flushed = {slot: _flushed(each) for slot, each in outcome.inputs.items()}
    if any(flushed[slot].tobytes() != each.tobytes() for slot, each in outcome.inputs.items()):
        kept, other = (catalogue()[op](each, outcome.attrs)["Out"] for each in (outcome.inputs, flushed))
        yield np.where((kept == other) | ((kept != kept) & (other != other)), outcome.want["Out"], other)


def _flushed(values: Array) -> Array:
    return np.copysign(as_compared(values), values) if is_float(values.dtype) else values

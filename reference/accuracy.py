"""The terms in which an op says how close an output has to be. docs/verdicts.md explains the policy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reference.dtypes import Array, Tensors


@dataclass(frozen=True)
class Close:
    """`got` must lie within `ulps` of `want`. Any NaN equals any other NaN."""

    output: str
    got: Array
    want: Array
    ulps: int = 0
    zeros_tie: bool = False
    may_flush: bool = False
    """Whether zero may stand for a subnormal `want`."""
    slack: Array | None = None
    """A further absolute allowance for each element, where the error does not scale with the result."""
    what: str = ""
    """What `got` holds, where it is derived from the output."""
    also: Sequence[tuple[Array, Array | None]] = ()
    """Other right answers, each as a `want` and its `slack`. Each element may follow any."""

    def __post_init__(self) -> None:
        if not 0 <= self.ulps < np.inf:
            raise ValueError(f"a rule's ulps must be finite and at least 0, not {self.ulps}")


@dataclass(frozen=True)
class Holds:
    """`mask` must be true for every element of `got`."""

    output: str
    got: Array
    mask: Array
    want: str


@dataclass(frozen=True)
class Outcome:
    """What a rule judges. `got` lacks unjudged outputs.

    Dtypes and shapes are already known to agree, but for the number of rows of an open-ended output.
    """

    got: Tensors
    want: Tensors
    inputs: Tensors
    attrs: Mapping[str, Any]


Rule = Callable[[Outcome], Iterator[Close | Holds]]


def exact(outcome: Outcome) -> Iterator[Close]:
    """Data movement keeps every value, with subnormals and the sign of zero."""
    for output, got in outcome.got.items():
        yield Close(output, got, outcome.want[output])


def arithmetic(outcome: Outcome, ulps: int, slack: Array | None = None) -> Iterator[Close]:
    """Arithmetic may lose the sign of zero, and may flush the subnormals of fp32 and bf16."""
    for output, got in outcome.got.items():
        yield Close(
            output, got, outcome.want[output], ulps, zeros_tie=True, may_flush=_may_flush(got), slack=slack
        )


def picked_exactly(outcome: Outcome) -> Iterator[Close]:
    """A maximum or a minimum is one of the values, as a comparison sees them."""
    got, want = outcome.got["Out"], as_compared(outcome.want["Out"])
    is_zero = (want == 0) & _may_flush(want)
    slack = is_zero * float(np.nextafter(np.finfo(np.float32).tiny, np.float32(0))) if is_zero.any() else None
    yield Close("Out", got, want, zeros_tie=True, slack=slack)


def as_compared(values: Array) -> Array:
    """A comparison is arithmetic too: it may take the subnormals of fp32 and bf16 for zero."""
    if not _may_flush(values):
        return values
    with np.errstate(invalid="ignore"):
        return np.where(abs(values) < np.finfo(np.float32).tiny, values.dtype.type(0), values)


def _may_flush(values: Array) -> bool:
    return values.dtype.name in ("float32", "bfloat16")

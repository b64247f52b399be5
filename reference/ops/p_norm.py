import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, as_compared, picked_exactly
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.ops.reductions import roundoff

_SINGLE = np.finfo(np.float32)


def _rows(x: Array, axis: int, asvector: bool) -> Array:
    """The magnitudes, with those of each norm along the last axis. Those of nothing are one 0."""
    axis, sizes = normalize_axis(axis, x.ndim), np.atleast_1d(abs(x.astype(np.float64)))
    rows = sizes.ravel() if asvector else np.moveaxis(sizes, axis, -1)
    return rows if rows.shape[-1] else np.zeros((*rows.shape[:-1], 1))


def _power_error(bases: Array, exponent: float, unit: float) -> Any:
    """The relative error of __powf, as for elementwise_pow, and of rounding its exponent."""
    return unit * (4 + 5 * abs(exponent) * (1 + np.nan_to_num(abs(np.log2(bases)), posinf=0)))


def _rule(outcome: Outcome) -> Iterator[Close]:
    """The errors of the powers and of their sum, in fp32, carried through the root, which has its own.

    A power or an input that is a subnormal in fp32 may count as zero.
    """
    x, want, a = outcome.inputs["X"], outcome.want["Out"], outcome.attrs
    if math.isinf(order := float(np.float32(a["porder"]))):
        return picked_exactly(outcome)
    with np.errstate(all="ignore"):
        rows, flushed = (_rows(each, a["axis"], a["asvector"]) for each in (x, as_compared(x)))
        if order == 0:
            is_lost = (rows > 0) & (flushed == 0)
            return arithmetic(outcome, ulps=0, slack=np.reshape(is_lost.sum(-1), want.shape) * 1.0)
        unit, count, terms = roundoff(x.dtype), rows.shape[-1], rows**order
        total = terms.sum(-1)
        lost = np.where((terms < _SINGLE.tiny) | (flushed != rows), terms, 0) * (x.dtype != np.float64)
        error = (terms * _power_error(rows, order, unit) + lost).sum(-1) + (count - 1) * unit * total
        norm, *ends = (np.maximum(total + sign * error, 0) ** (1 / order) for sign in (0, -1, 1))
        slack = np.maximum(abs(ends[0] - norm), abs(ends[1] - norm)) + norm * _power_error(
            total, 1 / order, unit
        )
    return arithmetic(outcome, ulps=1, slack=np.nan_to_num(slack, posinf=0).reshape(want.shape))


@operator(dtypes=FLOATS, rule=_rule)
def p_norm(
    x: Array,
    *,
    porder: float = 2.0,
    axis: int = -1,
    epsilon: float = 1e-12,
    keepdim: bool = False,
    asvector: bool = False,
) -> Array:
    """sum(|x| ** p) ** (1 / p), along `axis` or with `asvector` over all of x. Only gradients read `epsilon`.

    Order 0 counts what is not zero, and inf and -inf pick the largest and the smallest magnitude.
    """
    rows, porder = _rows(x, axis, asvector), float(np.float32(porder))
    if porder == 0:
        norms = (rows != 0).sum(-1)
    elif math.isinf(porder):
        norms = rows.max(-1) if porder > 0 else rows.min(-1)
    else:
        total = (rows**porder).sum(-1)
        overflows = (total > _SINGLE.max) & (x.dtype != np.float64)  # Kernels hold this sum in fp32.
        norms = np.where(overflows, np.inf, total) ** (1 / porder)
    is_reduced = [asvector or each == normalize_axis(axis, x.ndim) for each in range(x.ndim)]
    kept = [1 if reduced else size for size, reduced in zip(x.shape, is_reduced, strict=True)]
    return np.asarray(np.reshape(norms, kept) if keepdim else norms).astype(x.dtype)

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, Rule, arithmetic, exact, picked_exactly
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dot_products import partial_sums
from reference.dtypes import DTYPE_CODES, DTYPES, FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput

Axes = tuple[int, ...]
Fold = Callable[[Array, Axes], Any]


def precise(x: Array) -> Array:
    """Integers stay, and wrap on overflow: every order then gives the same result."""
    return x.astype(np.float64) if is_float(x.dtype) else x


def roundoff(dtype: np.dtype[Any]) -> float:
    """The relative error of one step. Paddle's GPU kernels accumulate 16-bit floats in fp32."""
    # In float64 the reference errs as much as what it judges.
    return 2 * 2.0**-53 if dtype == np.float64 else 2.0**-24


def sum_slack(magnitudes: Array, count: int | Array, dtype: np.dtype[Any]) -> Array:
    """How far a sum of `count` terms can be off, given how large its partial sums get.

    Each of the count - 1 additions rounds once, and each term and partial sum may be flushed to zero.
    """
    additions = np.maximum(count - 1, 0)
    flushed = 0 if dtype == np.float64 else 2 * float(np.finfo(np.float32).tiny)
    return np.asarray(additions * (roundoff(dtype) * magnitudes + flushed))


def reduced_axes(rank: int, dim: Sequence[int], reduce_all: bool) -> Axes:
    listed = [normalize_axis(axis, rank) for axis in dim]
    if len(set(listed)) < len(listed):
        raise InvalidInput(f"dim {list(dim)} names an axis twice")
    return tuple(axis for axis in range(rank) if reduce_all or not listed or axis in listed)


def _count(x: Array, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes)


def _mean(x: Array, axes: Axes) -> Any:
    """The mean of integers is truncated toward zero."""
    if x.dtype.name not in INTEGERS:
        return x.sum(axes) / _count(x, axes)
    total = x.sum(axes, np.int64)
    return (total - np.fmod(total, _count(x, axes))) // _count(x, axes)


def _extreme(pick: np.ufunc) -> Fold:
    def fold(x: Array, axes: Axes) -> Any:
        """NaN wins."""
        if not _count(x, axes):
            raise InvalidInput(f"a reduced axis of {list(x.shape)} is empty")
        return pick.reduce(x, axes)

    return fold


def _sum_dtype(dtype: np.dtype[Any], out_dtype: int) -> np.dtype[Any]:
    """The terms are cast to this. Unless `out_dtype` says otherwise, int32 and bool add up as int64."""
    if out_dtype < 0:
        return DTYPES["int64"] if dtype.name in ("int32", "bool") else dtype
    if out_dtype not in DTYPE_CODES:
        raise InvalidInput(f"unknown out_dtype {out_dtype}")
    return DTYPES[DTYPE_CODES[out_dtype]]


def _within(slack_of: Callable[[Array, int, Array], Array]) -> Rule:
    """1 ULP for rounding to the output's type, and a slack from the terms' magnitudes, count and result."""

    def rule(outcome: Outcome) -> Iterator[Close]:
        x, want = outcome.inputs["X"], outcome.want["Out"]
        if not is_float(want.dtype):
            return exact(outcome)
        axes = reduced_axes(x.ndim, outcome.attrs["dim"], outcome.attrs["reduce_all"])
        with np.errstate(all="ignore"):
            magnitudes = np.reshape(abs(x.astype(np.float64)).sum(axes), want.shape)
            return arithmetic(outcome, ulps=1, slack=slack_of(magnitudes, _count(x, axes), want))

    return rule


def _sum_slack(magnitudes: Array, count: int, want: Array) -> Array:
    return sum_slack(partial_sums(magnitudes, want, count), count, want.dtype)


def _mean_slack(magnitudes: Array, count: int, want: Array) -> Array:
    # The GPU's fast division is within 2 ULPs, which is 4 more roundings. It may come before the sum.
    return sum_slack(partial_sums(magnitudes / max(count, 1), want, count), count + 4, want.dtype)


def _product_slack(magnitudes: Array, count: int, want: Array) -> Array:
    # Each of the count - 1 products rounds once, and relative errors compound.
    return np.asarray(math.expm1(max(count - 1, 0) * roundoff(want.dtype)) * abs(precise(want)))


_NUMBERS = FLOATS + INTEGERS
_REDUCTIONS: Mapping[str, tuple[Fold, tuple[str, ...], Rule]] = {
    "reduce_sum": (np.sum, tuple(DTYPES), _within(_sum_slack)),
    "reduce_mean": (_mean, (*_NUMBERS, "bool"), _within(_mean_slack)),
    "reduce_prod": (np.prod, _NUMBERS, _within(_product_slack)),
    "reduce_max": (_extreme(np.maximum), _NUMBERS, picked_exactly),
    "reduce_min": (_extreme(np.minimum), _NUMBERS, picked_exactly),
}


def _register(name: str, fold: Fold, dtypes: tuple[str, ...], rule: Rule) -> None:
    @operator(name, dtypes=dtypes, rule=rule)
    def reduce(
        x: Array,
        *,
        dim: Sequence[int] = (0,),
        keep_dim: bool = False,
        reduce_all: bool = False,
        in_dtype: int = -1,
        out_dtype: int = -1,
        use_mkldnn: bool = False,
    ) -> Array:
        """Fold the axes in `dim`, or all axes if it is empty. Only the sum reads `out_dtype`."""
        axes = reduced_axes(x.ndim, dim, reduce_all)
        dtype = _sum_dtype(x.dtype, out_dtype) if name == "reduce_sum" else x.dtype
        folded = np.asarray(fold(precise(x.astype(dtype)), axes)).astype(dtype)
        return np.expand_dims(folded, axes) if keep_dim else folded


for _name, _row in _REDUCTIONS.items():
    _register(_name, *_row)

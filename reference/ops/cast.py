from collections.abc import Iterator
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, as_compared
from reference.catalogue import operator
from reference.dtypes import DTYPE_CODES, DTYPES, FOREIGN_DTYPE_CODES, Array, is_float
from reference.errors import InvalidInput, Unsupported


def _is_undefined(x: Array, dtype: np.dtype[Any]) -> Array:
    """Floats that the integer dtype cannot hold: a CPU gives its smallest value, and a GPU saturates."""
    if not (is_float(x.dtype) and dtype.kind == "i"):
        return np.zeros(x.shape, bool)
    with np.errstate(invalid="ignore"):
        whole, limit = np.trunc(x.astype(np.float64)), -float(np.iinfo(dtype).min)
    return np.asarray(~((-limit <= whole) & (whole < limit)))


def _rule(outcome: Outcome) -> Iterator[Close]:
    """Each value has one right conversion, wherever it has any."""
    x, got, want = outcome.inputs["X"], outcome.got["Out"], outcome.want["Out"]
    slack = _is_undefined(x, want.dtype) * 2.0 ** (8 * want.itemsize)
    if want.dtype == bool:  # That is a comparison with zero, which may take a subnormal for it.
        with np.errstate(invalid="ignore"):
            slack = ((as_compared(x) == 0) & (x != 0)).astype(np.float64)
    yield Close("Out", got, want, slack=slack if slack.any() else None)


@operator(dtypes=tuple(DTYPES), rule=_rule)
def cast(x: Array, *, in_dtype: int = -1, out_dtype: int = -1) -> Array:
    """Round to the nearest float, truncate to an integer, or test for non-zero. `in_dtype` plays no part."""
    if out_dtype in FOREIGN_DTYPE_CODES:
        raise Unsupported(f"the harness has no {FOREIGN_DTYPE_CODES[out_dtype]} tensors")
    if out_dtype not in DTYPE_CODES:
        raise InvalidInput(f"out_dtype {out_dtype} is not the number of a dtype")
    dtype = DTYPES[DTYPE_CODES[out_dtype]]
    if is_float(dtype) and dtype.itemsize == 2 and x.dtype != dtype:
        x = x.astype(np.float32)  # Paddle's 16-bit floats are made from a float32.
    return np.where(_is_undefined(x, dtype), x.dtype.type(0), x).astype(dtype)

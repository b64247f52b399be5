from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.ops.reductions import precise, sum_slack


def _rule(outcome: Outcome) -> Iterator[Close]:
    """Each element is a sum of its own, in any order, and is rounded once to the output's type."""
    x = outcome.inputs["X"]
    if not is_float(x.dtype):
        return exact(outcome)
    with np.errstate(all="ignore"):
        magnitudes, counts = (cumsum(each, **outcome.attrs) for each in (abs(precise(x)), np.ones(x.shape)))
        return arithmetic(outcome, ulps=1, slack=sum_slack(magnitudes, counts, x.dtype))


@operator(dtypes=(*FLOATS, *INTEGERS, "int8"), rule=_rule)
def cumsum(
    x: Array, *, axis: int = -1, flatten: bool = False, exclusive: bool = False, reverse: bool = False
) -> Array:
    """Running sums along an axis, from its end if `reverse`, without the element itself if `exclusive`."""
    x = x.ravel() if flatten else x
    axis = normalize_axis(axis, x.ndim)
    step = -1 if reverse else 1
    terms = np.moveaxis(np.atleast_1d(precise(x)), axis, 0)[::step]
    if exclusive:
        terms = np.concatenate([np.zeros_like(terms[:1]), terms[:-1]])
    return np.moveaxis(terms.cumsum(0)[::step], 0, axis).reshape(x.shape).astype(x.dtype)

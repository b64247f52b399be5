from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Holds, Outcome, as_compared
from reference.catalogue import operator
from reference.dtypes import FLOATS, INTEGERS, Array
from reference.errors import InvalidInput


def nonzero_rule(outcome: Outcome) -> Iterator[Close | Holds]:
    """Exact. A comparison may take the subnormals of fp32 and bf16 for zero, and then takes them all so."""
    got, want, x = outcome.got["Out"], outcome.want["Out"], outcome.inputs["Condition"]
    flushed = np.argwhere(as_compared(x) != 0)
    if len(got) == len(flushed) < np.count_nonzero(x != 0):
        want = flushed
    rows = np.array([len(got)])
    yield Holds("rows of Out", rows, rows == len(want), str(len(want)))
    if len(got) == len(want):
        yield Close("Out", got, want)


@operator(
    dtypes=(*FLOATS, *INTEGERS, "bool"),
    inputs=("Condition",),
    index_outputs=("Out",),
    open_ended=("Out",),
    rule=nonzero_rule,
)
def where_index(x: Array) -> Array:
    """A row of coordinates for each element that is not zero, in row-major order. NaN is not zero."""
    if not x.ndim:
        raise InvalidInput("Condition must have an axis")
    return np.argwhere(x != 0).astype(np.int64)

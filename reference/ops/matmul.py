from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.catalogue import operator
from reference.dot_products import dot_slack, magnitudes, quantum_of
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput
from reference.sizes import require_size


def _rule(outcome: Outcome) -> Iterator[Close]:
    x, y = outcome.inputs["X"], outcome.inputs["Y"]
    if not is_float(x.dtype):
        return exact(outcome)
    count = _transposed(x, outcome.attrs["trans_x"]).shape[-1]
    with np.errstate(all="ignore"):
        total = matmul_v2(magnitudes(x), magnitudes(y), **outcome.attrs)
    return arithmetic(outcome, ulps=1, slack=dot_slack(total, outcome.want["Out"], count, quantum_of(x, y)))


@operator(inputs=("X", "Y"), dtypes=FLOATS + INTEGERS, rule=_rule)
def matmul_v2(
    x: Array, y: Array, *, trans_x: bool = False, trans_y: bool = False, use_mkldnn: bool = False
) -> Array:
    """NumPy's matmul: leading axes broadcast, and a vector's axis goes. A vector has no transpose."""
    if x.dtype != y.dtype:
        raise InvalidInput(f"X is {x.dtype}, and Y is {y.dtype}")
    wide = np.float64 if is_float(x.dtype) else x.dtype
    left, right = _transposed(x, trans_x), _transposed(y, trans_y)
    try:
        batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
        require_size([*batch, *left.shape[-2:-1], *right.shape[1:][-1:]])
        product = np.matmul(left.astype(wide), right.astype(wide))
    except ValueError as error:
        raise InvalidInput(f"shapes {list(x.shape)} and {list(y.shape)} do not multiply") from error
    return np.asarray(product).astype(x.dtype)


def _transposed(operand: Array, transpose: bool) -> Array:
    return operand.swapaxes(-1, -2) if transpose and operand.ndim > 1 else operand

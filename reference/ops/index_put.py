from collections.abc import Iterator, Sequence

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dtypes import DTYPES, INTEGERS, Array, bits, is_float
from reference.errors import InvalidInput, Undefined
from reference.ops.reductions import precise
from reference.pointwise import TINY
from reference.sizes import require_size
from reference.slots import grouped


def _writes(x: Array, indices: Sequence[Array], value: Array) -> tuple[Array, Array]:
    """Two vectors: a position in the flattened X, and the number that goes there."""
    if any(each.dtype.name not in INTEGERS and not (each.dtype == bool and each.ndim) for each in indices):
        raise InvalidInput("an index must hold integers, or be a mask of rank 1 or more")
    picks = [pick for each in indices for pick in (np.nonzero(each) if each.dtype == bool else [each])]
    if len(picks) > x.ndim or not any(each.ndim for each in picks):
        raise InvalidInput(f"rank {x.ndim} takes at most as many indices, and not all of them 0-D")
    if any(each.dtype == bool and not each.any() for each in indices):
        return np.zeros(0, np.int64), np.zeros(0, x.dtype)
    try:
        shape = np.broadcast_shapes(*(each.shape for each in picks)) + x.shape[len(picks) :]
        updates = np.broadcast_to(value.reshape(()) if value.size == 1 else value, shape)
    except ValueError:
        raise InvalidInput("the indices must broadcast together, and the value to what they pick") from None
    require_size(shape)
    if any(((each < -size) | (each >= size)).any() for each, size in zip(picks, x.shape, strict=False)):
        raise Undefined("an index is out of range")
    return np.arange(x.size).reshape(x.shape)[tuple(picks)].ravel(), updates.ravel()


def _rule(outcome: Outcome) -> Iterator[Close]:
    """A GPU's threads write in any order. So any of an element's writes may stay, or they add up in any.

    Paddle's atomic additions each round to the dtype. One alone is correctly rounded, as the reference is.
    """
    given, got, want = grouped(outcome.inputs), outcome.got["out"], outcome.want["out"]
    places, updates = _writes(given["x"], given["indices"], given["value"])
    if not outcome.attrs["accumulate"]:
        found, accepted = got.ravel()[places], want.flatten()
        with np.errstate(invalid="ignore"):
            stayed = (bits(found) == bits(updates)) | ((found != found) & (updates != updates))
        accepted[places[stayed]] = updates[stayed]
        yield Close("out", got, accepted.reshape(want.shape))
    elif not is_float(want.dtype):
        yield Close("out", got, want)
    else:
        with np.errstate(all="ignore"):
            count = np.bincount(places, minlength=want.size)
            magnitude = abs(precise(given["x"])).ravel() + np.bincount(
                places, abs(precise(updates)), want.size
            )
            roundings = np.where(count > 1, count + 1, 0) * float(ml_dtypes.finfo(want.dtype).eps) / 2
            flushes = count * 2 * TINY * (want.dtype.name in ("float32", "bfloat16"))
            slack = np.nan_to_num(roundings * magnitude, posinf=0) + flushes
        yield from arithmetic(outcome, 0, slack.reshape(want.shape))


@operator(
    inputs=("x", "indices", "value"),
    outputs=("out",),
    list_inputs=("indices",),
    dtypes=tuple(DTYPES),
    rule=_rule,
)
def index_put(x: Array, indices: Sequence[Array], value: Array, *, accumulate: bool = False) -> Array:
    """x[indices] = value, or += with every repeat counted. The indices are for the leading axes.

    A negative index counts from the end, and a mask stands for the coordinates of its true elements.
    """
    if x.ndim > 6:
        raise InvalidInput(f"the rank may be 6 at most, not {x.ndim}")
    if value.dtype != x.dtype:
        raise InvalidInput(f"x is {x.dtype}, and value is {value.dtype}")
    places, updates = _writes(x, indices, value)
    out = x.flatten()
    if accumulate:
        totals = precise(x).flatten()
        np.add.at(totals, places, precise(updates))
        updates = totals[places]
    out[places] = updates
    return out.reshape(x.shape)

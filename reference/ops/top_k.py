from collections.abc import Iterator

import numpy as np

from reference.accuracy import Close, Holds, Outcome, as_compared
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput


def _best_first(x: Array, axis: int, largest: bool) -> Array:
    """The order of `x` along an axis. As in Paddle, NumPy ranks NaN above +inf and ties the zeros."""
    # NumPy cannot be trusted to order bf16's NaN, and is slow on fp16. Widening is exact.
    keys = x.astype(np.float32) if is_float(x.dtype) and x.itemsize == 2 else x
    ascending = np.argsort(keys, axis, kind="stable")
    return np.flip(ascending, axis) if largest else ascending


def top_k_rule(outcome: Outcome) -> Iterator[Close | Holds]:
    """Ties come in any order, and so does an unsorted result: no one set of indices is the right one."""
    x = np.atleast_1d(outcome.inputs["X"])
    axis = normalize_axis(outcome.attrs.get("axis", -1), x.ndim)
    got = {slot: np.atleast_1d(array) for slot, array in outcome.got.items()}
    want = {slot: np.atleast_1d(array) for slot, array in outcome.want.items()}

    def in_order(values: Array) -> Array:
        values = as_compared(values)
        if outcome.attrs.get("sorted", True):
            return values
        return np.take_along_axis(values, _best_first(values, axis, outcome.attrs["largest"]), axis)

    if "Out" in got:
        yield Close("Out", in_order(got["Out"]), in_order(want["Out"]), zeros_tie=True)
    if "Indices" not in got:
        return
    # The expected indices are held to the same terms, since a case file may supply them.
    for side, whose in ((got, "Indices"), (want, "expected Indices")):
        indices = side["Indices"]
        in_range = (indices >= 0) & (indices < x.shape[axis])
        yield Holds(whose, indices, in_range, f"an index in [0, {x.shape[axis]})")
        if in_range.all():
            yield Holds(whose, indices, _is_first_use(indices, axis), "an index that is not yet used")
            pointed_at = np.take_along_axis(x, indices, axis)
            yield Close(whose, pointed_at, side.get("Out", want["Out"]), what="the X that it points at")


def _is_first_use(indices: Array, axis: int) -> Array:
    order = np.argsort(indices, axis, kind="stable")
    differs = np.diff(np.take_along_axis(indices, order, axis), axis=axis, prepend=-1) != 0
    first = np.empty(indices.shape, bool)
    np.put_along_axis(first, order, differs, axis)
    return first


_top_k_operator = operator(
    inputs=("X", "K"),
    outputs=("Out", "Indices"),
    shape_inputs=("K",),
    index_outputs=("Indices",),
    dtypes=FLOATS + INTEGERS,
    rule=top_k_rule,
)


@_top_k_operator
def top_k_v2(
    x: Array,
    k_tensor: Array | None = None,
    *,
    k: int = 1,
    axis: int = -1,
    largest: bool = True,
    sorted: bool = True,
) -> tuple[Array, Array]:
    """The k largest or smallest values along an axis, and their indices. A 0-D input is its own top 1."""
    if k_tensor is not None:
        if k_tensor.size != 1 or k_tensor.ndim > 1:
            raise InvalidInput(f"K must hold one number, not shape {list(k_tensor.shape)}")
        k = k_tensor.item()
    axis = normalize_axis(axis, x.ndim)
    lanes = np.atleast_1d(x)
    if not 1 <= k <= lanes.shape[axis]:
        raise InvalidInput(f"k = {k} is outside [1, {lanes.shape[axis]}]")
    indices = _best_first(lanes, axis, largest).take(np.arange(k), axis).astype(np.int64)
    values = np.take_along_axis(lanes, indices, axis)
    return (values, indices) if x.ndim else (x, indices.reshape(()))


@_top_k_operator
def top_k(x: Array, k_tensor: Array | None = None, *, k: int = 1) -> tuple[Array, Array]:
    """The k largest values along the last axis, in order, and their indices."""
    return top_k_v2(x, k_tensor, k=k)

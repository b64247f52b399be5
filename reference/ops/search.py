"""Ops that give positions by rank."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reference.accuracy import Close, Holds, Outcome, as_compared
from reference.axes import normalize_axis
from reference.catalogue import operator
from reference.dtypes import DTYPE_CODES, FLOATS, INTEGERS, Array
from reference.errors import InvalidInput
from reference.ops.reductions import precise
from reference.ops.top_k import top_k_rule


def _lanes(x: Array, axis: int | None, flatten: bool) -> Array:
    """X with the searched axis last."""
    if axis is None:
        raise InvalidInput("axis has no default")
    axis = normalize_axis(axis, x.ndim)
    lanes = x.ravel() if flatten or not x.ndim else np.moveaxis(x, axis, -1)
    if not lanes.shape[-1]:
        raise InvalidInput("the searched axis is empty")
    return lanes


def _first_best(lanes: Array, best_of: np.ufunc) -> Array:
    lanes = precise(lanes) * 1  # The product quiets a signalling NaN, which fmax and fmin would not skip.
    return np.asarray((lanes == best_of.reduce(lanes, -1, keepdims=True)).argmax(-1))


def _arg_rule(best_of: np.ufunc, outcome: Outcome) -> Iterator[Close]:
    """The first of tied indices is the right one. Paddle leaves open whether NaN wins, so the first may."""
    lanes = _lanes(outcome.inputs["X"], outcome.attrs["axis"], outcome.attrs["flatten"])
    got, want = outcome.got["Out"], outcome.want["Out"]
    with np.errstate(invalid="ignore"):
        first, is_nan = _first_best(lanes, best_of), np.isnan(precise(lanes))
        first_nan = np.where(is_nan.any(-1), is_nan.argmax(-1), first)
        answers = np.reshape([first, first_nan, _first_best(as_compared(lanes), best_of)], (3, *want.shape))
    # The expected index is held to the same terms, since a case file may supply it.
    others = np.where((answers == want).any(0), answers, want).astype(want.dtype)
    yield Close(
        "Out", got, want, also=tuple((np.asarray(each), None) for each in others if (each != want).any())
    )


def _register(name: str, best_of: np.ufunc) -> None:
    rule = functools.partial(_arg_rule, best_of)

    @operator(name, dtypes=FLOATS + INTEGERS, index_outputs=("Out",), rule=rule)
    def arg_best(
        x: Array, *, axis: int | None = None, keepdims: bool = False, flatten: bool = False, dtype: int = 3
    ) -> Array:
        """The first index of the best number along an axis, or in all of X. A negative `dtype` is int64."""
        index_dtype = "int64" if dtype < 0 else DTYPE_CODES.get(dtype)
        if index_dtype not in INTEGERS:
            raise InvalidInput(f"dtype must be 2 (int32) or 3 (int64), not {dtype}")
        indices = _first_best(_lanes(x, axis, flatten), best_of).astype(index_dtype)
        if not keepdims:
            return indices
        return indices.reshape([1] * x.ndim) if flatten else np.expand_dims(indices, axis or 0)


_register("arg_max", np.fmax)
_register("arg_min", np.fmin)


def _sort_rule(outcome: Outcome) -> Iterator[Close | Holds]:
    """A sort is a top-k of the whole axis. Only a stable one says how ties are ordered."""
    attrs = outcome.attrs
    yield from top_k_rule(replace(outcome, attrs={"axis": attrs["axis"]}))
    if not (attrs["stable"] and outcome.inputs["X"].ndim):
        return
    axis = attrs["axis"]
    for side, whose in ((outcome.got, "Indices"), (outcome.want, "expected Indices")):
        if "Indices" in side:
            with np.errstate(invalid="ignore"):
                indices, values = side["Indices"], precise(side.get("Out", outcome.want["Out"]))
            before = np.roll(values, 1, axis)
            is_tied = (values == before) | (np.isnan(values) & np.isnan(before))
            rises = np.diff(indices, axis=axis, prepend=-1) > 0
            yield Holds(whose, indices, rises | ~is_tied, "an index above that of the tie before it")


@operator(outputs=("Out", "Indices"), index_outputs=("Indices",), dtypes=FLOATS + INTEGERS, rule=_sort_rule)
def argsort(
    x: Array, *, axis: int = -1, descending: bool = False, stable: bool = False
) -> tuple[Array, Array]:
    """The sorted values and their indices. NaN ranks above +inf, and ties keep their order either way."""
    axis = normalize_axis(axis, x.ndim)
    lanes = np.atleast_1d(x)
    if descending:
        backward = np.argsort(np.flip(precise(lanes), axis), axis, kind="stable")
        indices = lanes.shape[axis] - 1 - np.flip(backward, axis)
    else:
        indices = np.argsort(precise(lanes), axis, kind="stable")
    return np.take_along_axis(lanes, indices, axis).reshape(x.shape), indices.astype(np.int64).reshape(
        x.shape
    )

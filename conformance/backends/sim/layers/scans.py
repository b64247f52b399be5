"""Layers that carry a sum along an axis. Each partial sum is rounded, as a loop's is."""

from typing import Any

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, flushed, models
from reference.dtypes import Array


@models("Scan")
def scan(
    x: Array, count: Array, start: Array | None, *, along: int, reverse: bool, kind: str, axis: int
) -> Any:
    """What conformance.backends.sim.loops makes of a loop."""
    slices = np.moveaxis(x, along, 0)[:: -1 if reverse else 1]
    if count.item() != len(slices):
        raise NotModelled("a loop over a part of an axis")
    if start is not None:
        slices = flushed(np.add.accumulate(flushed(np.concatenate([start[None], slices])), dtype=x.dtype))[1:]
    return np.moveaxis(slices[:: -1 if kind == "REVERSE" else 1], 0, axis)


@models("TripLimit", kind=["COUNT"])
def trip_limit(count: Array, *, kind: str) -> Array:
    raise NotModelled("a trip limit outside a loop")


@models("Iterator")
def iterator(x: Array, *, axis: int, reverse: bool) -> Array:
    raise NotModelled("an iterator outside a loop")


@models("Recurrence")
def recurrence(first: Array, later: Array) -> Array:
    raise NotModelled("a recurrence outside a loop")


@models("LoopOutput", kind=["CONCATENATE", "REVERSE"])
def loop_output(body: Array, length: Array, *, kind: str, axis: int) -> Array:
    raise NotModelled("a loop output outside a loop")


@models("Cumulative", op=["SUM"], exclusive=[False], reverse=[False])
def cumulative(x: Array, axis: Array, *, op: str, exclusive: bool, reverse: bool) -> Array:
    return flushed(np.add.accumulate(flushed(x), axis.item(), x.dtype))

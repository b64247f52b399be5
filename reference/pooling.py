"""Pooling over any number of spatial axes, with the channels first."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, picked_exactly
from reference.catalogue import Function
from reference.dot_products import dot_slack, magnitudes, quantum_of, step_roundoff
from reference.dtypes import Array
from reference.errors import InvalidInput
from reference.images import Space, pads_of, require_pairs, to_nchw
from reference.sizes import require_size

LOWEST = float(np.finfo(np.float32).min)
"""The maximum of a window that lies wholly in the padding."""


class Window(NamedTuple):
    """Along one axis."""

    pixels: slice
    divisor: int


def pooling_rule(function: Function, space: Space, outcome: Outcome) -> Iterator[Close]:
    """The rule of the pooling that this function computes."""
    x, attrs = outcome.inputs["X"], outcome.attrs
    if attrs["pooling_type"] == "max":
        yield from picked_exactly(outcome)
        return
    count = math.prod(_widest(to_nchw(x, attrs["data_format"], space).shape[2:], attrs))
    want, total = outcome.want["Out"], np.asarray(function(magnitudes(x), **attrs))
    # The divisor's reciprocal is the second operand of each product. After an exact sum it rounds twice.
    slack = dot_slack(total, want, count, quantum_of(x) / max(count, 1))
    yield from arithmetic(outcome, ulps=1, slack=slack + step_roundoff(x.dtype) * magnitudes(want))


def _widest(sizes: Sequence[int], attrs: Mapping[str, Any]) -> Sequence[int]:
    if attrs["global_pooling"]:
        return sizes
    if attrs["adaptive"]:
        return [min(size, size // bins + 2) for size, bins in zip(sizes, attrs["ksize"], strict=True)]
    return list(attrs["ksize"])


def windows_of(
    shape: Sequence[int],
    ksize: Sequence[int],
    strides: Sequence[int],
    paddings: Sequence[int],
    *,
    algorithm: str = "EXPLICIT",
    ceil_mode: bool,
    exclusive: bool = True,
    adaptive: bool,
    global_pooling: bool,
) -> list[list[Window]]:
    """Those of each spatial axis. If `adaptive`, `ksize` is the size of the output.

    `global_pooling` puts the size of the image in the place of `ksize`, also if `adaptive`.
    """
    sizes = shape[2:]
    if len(ksize) != len(sizes):
        raise InvalidInput(f"ksize must hold {len(sizes)} numbers, not {list(ksize)}")
    ksize = sizes if global_pooling else ksize
    require_pairs(len(sizes), ksize=ksize, strides=strides)
    pads = pads_of(paddings, algorithm, sizes, ksize, strides)
    padded = [size + sum(pad) for size, pad in zip(sizes, pads, strict=True)]
    require_size([*shape[:2], *(ksize if adaptive or global_pooling else padded)])
    if adaptive or global_pooling:
        return [_bins(size, count if adaptive else 1) for size, count in zip(sizes, ksize, strict=True)]
    axes = zip(sizes, ksize, strides, pads, strict=True)
    return [_sliding(size, width, stride, *pad, ceil_mode, exclusive) for size, width, stride, pad in axes]


def pooled(images: Array, pooling_type: str, windows_by_axis: list[list[Window]]) -> Array:
    """The maximum or the mean of each window, in float64."""
    if pooling_type not in ("max", "avg"):
        raise InvalidInput(f"unknown pooling_type {pooling_type!r}")
    result = images.astype(np.float64)
    for axis, windows in enumerate(windows_by_axis, 2):
        lines = result.swapaxes(0, axis)
        folded = np.empty((len(windows), *lines.shape[1:]))
        for place, window in enumerate(windows):
            folded[place] = _fold(lines[window.pixels], pooling_type)
        result = folded.swapaxes(0, axis)
    if pooling_type == "max":
        return result
    divisors = [np.array([window.divisor for window in windows]) for windows in windows_by_axis]
    return np.asarray(result / functools.reduce(np.multiply.outer, divisors))


def _fold(lines: Array, pooling_type: str) -> Any:
    if pooling_type == "avg":
        return lines.sum(0)
    return lines.max(0) if len(lines) else LOWEST


def _bins(size: int, count: int) -> list[Window]:
    """Equal shares of the axis, each widened to whole pixels."""
    edges = [(place * size // count, -(-(place + 1) * size // count)) for place in range(count)]
    return [Window(slice(start, end), end - start) for start, end in edges]


def _sliding(
    size: int, width: int, stride: int, before: int, after: int, ceil_mode: bool, exclusive: bool
) -> list[Window]:
    room = before + size + after - width + (stride - 1 if ceil_mode else 0)
    # The division truncates, so a window that is less than a stride too wide still counts.
    count = math.trunc(room / stride) + 1
    if count < 0:
        raise InvalidInput(f"a window of {width} does not fit into {before + size + after}")
    windows = []
    for start in range(-before, count * stride - before, stride):
        # Where the padding counts, Paddle takes it to be as wide after the image as before it.
        end = min(start + width, size + before)
        divisor = min(end, size) - max(start, 0) if exclusive else end - start
        windows.append(Window(slice(max(start, 0), max(end, 0)), divisor))
    return windows

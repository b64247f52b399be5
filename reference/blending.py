"""Reading an image between its pixels, and the terms in which that errs."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from reference.dot_products import magnitudes
from reference.dtypes import Array


def pixels_at(x: Array, places: Sequence[Array]) -> Array:
    """Of [images, channels, ...], at whole places of [images, ...] on each further axis. Outside is 0."""
    framed = np.pad(x, [(0, 0)] * 2 + [(1, 1)] * len(places))
    key = [each.clip(-1, size).astype(int) + 1 for each, size in zip(places, x.shape[2:], strict=True)]
    images = np.arange(len(x)).reshape(len(x), *[1] * (key[0].ndim - 1))
    return np.moveaxis(framed[(images, slice(None), *key)], -1, 1)  # type: ignore[index]


def blended_at(x: Array, positions: Sequence[Array]) -> Array:
    """The same at any position, in float64. Each pixel around it weighs as much as it is near."""
    total = np.zeros((*x.shape[:2], *positions[0].shape[1:]))
    for corner in itertools.product(*((np.floor(each), np.floor(each) + 1) for each in positions)):
        weight = math.prod(1 - abs(each - place) for each, place in zip(positions, corner, strict=True))
        total += pixels_at(x, corner) * np.expand_dims(weight, 1)
    return total


def peaks(x: Array, axes: Iterable[int]) -> Array:
    """The largest finite magnitude among each pixel and its neighbours."""
    found = np.nan_to_num(magnitudes(x), posinf=0)
    for axis in axes:
        places = np.arange(found.shape[axis])
        found = np.max([found.take(places + step, axis, mode="clip") for step in (-1, 0, 1)], axis=0)
    return np.asarray(found)


def peaks_at(x: Array, positions: Sequence[Array]) -> Array:
    """Of the pixels that a sample at about this position may blend. Far outside the image there are none."""
    framed = np.pad(x, [(0, 0)] * 2 + [(1, 1)] * len(positions))
    return pixels_at(peaks(framed, range(2, x.ndim)), [np.rint(each) + 1 for each in positions])


def is_short(values: Array) -> Array:
    """Whether a number has so few digits that sums of such, times a size, are exact in fp32."""
    return np.asarray((values * 64 % 1 == 0) & (abs(values) < 2**15))

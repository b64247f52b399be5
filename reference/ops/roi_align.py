import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.blending import is_short, peaks
from reference.catalogue import operator
from reference.dot_products import step_roundoff, wide_roundoff
from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined
from reference.sizes import require_size
from reference.suppression import images_of


class _Side(NamedTuple):
    """The boxes along H or W, in pixels. A bin's samples form a grid, so the two axes are independent."""

    pixels: int
    bins: int
    sampling_ratio: int
    starts: Array
    lengths: Array
    drifts: Array
    """How far a kernel may misplace a sample: by 16 roundings of the box's coordinates."""

    def counts(self, lean: int = 0) -> Array:
        """Of samples in a bin. `lean` decides as the drift may, unless the arithmetic is exact."""
        if self.sampling_ratio > 0:
            return np.full(len(self.starts), self.sampling_ratio)
        doubts = np.where(is_short(self.starts) & is_short(self.lengths), 0, lean * self.drifts)
        return np.asarray(np.ceil((self.lengths + doubts) / self.bins).clip(0))

    def weights(self, lean: int = 0, at_start: int = 0, at_end: int = 0) -> Array:
        """[boxes, bins, pixels]. A sample that is over one pixel outside the image counts as zero.

        The count, and the test at each edge, may lean either way by the drift.
        """
        counts = self.counts(lean)
        require_size([len(counts), self.bins, max(self.pixels, int(counts.max(initial=0)))])
        is_sample = np.arange(counts.max(initial=0)) < counts[:, None, None]
        box, own_bin, sample = np.nonzero(is_sample.repeat(self.bins, 1))
        shares = (own_bin + (sample + 0.5) / counts[box]) / self.bins
        positions, drifts = self.starts[box] + shares * self.lengths[box], self.drifts[box]
        is_inside = (positions >= at_start * drifts - 1) & (positions <= self.pixels + at_end * drifts)
        share = is_inside / counts[box]
        positions = positions.clip(0, self.pixels - 1)
        weights = np.zeros((len(counts), self.bins, self.pixels))
        np.add.at(weights, (box, own_bin, np.floor(positions).astype(int)), share * (1 - positions % 1))
        np.add.at(weights, (box, own_bin, np.ceil(positions).astype(int)), share * (positions % 1))
        return weights

    def readings(self) -> list[list[Array]]:
        """For each box, all the weights that a kernel may come to, with the exact ones first."""
        exact = self.weights()
        found = [[each] for each in exact]
        for leans in itertools.product((-1, 1), repeat=3):
            weights = self.weights(*leans)
            for box in np.flatnonzero((weights != exact).any((1, 2))):
                if not any(np.array_equal(weights[box], each) for each in found[box]):
                    found[box].append(weights[box])
        return found


def _rule(outcome: Outcome) -> Iterator[Close]:
    """A mean of blends: 12 roundings for a blend, one for each sample, and twice the peak for their drift.

    The drift may also decide how many samples a bin has, and whether one is outside the image.
    """
    x, boxes, counts = (outcome.inputs[slot] for slot in ("X", "ROIs", "RoisNum"))
    images, (down, across) = images_of(counts, len(boxes)), _sides(x, boxes, outcome.attrs)
    additions = down.counts(1) * across.counts(1)
    if x.dtype == np.float16:  # As for any long sum in fp16.
        additions = np.minimum(additions, 2 * np.sqrt(additions))
    errors = (12 + additions) * step_roundoff(x.dtype) + 2 * (down.drifts + across.drifts)
    nearby, want = peaks(x, (2, 3)), outcome.want["Out"]
    answers = [(want, np.zeros(want.shape))]
    for box, readings in enumerate(zip(down.readings(), across.readings(), strict=True)):
        for turn, weights in enumerate(itertools.product(*readings)):
            if turn == len(answers):
                answers.append((want.copy(), np.zeros(want.shape)))
            values, slack = answers[turn]
            slack[box] = errors[box] * _pooled(nearby[images[box]], *weights)
            if turn:
                values[box] = _pooled(x[images[box]], *weights)
    (check,) = arithmetic(outcome, ulps=1, slack=answers[0][1])
    yield replace(check, also=answers[1:])


@operator(dtypes=("float32", "float64"), inputs=("X", "ROIs", "RoisNum"), rule=_rule)
def roi_align(
    x: Array,
    boxes: Array,
    counts: Array,
    *,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Array:
    """Cut each box (x1, y1, x2, y2) into bins, and average evenly spaced bilinear samples in each.

    A bin has `sampling_ratio` samples along each axis or, if that is not positive, one for each pixel that it
    begins. An `aligned` box is shifted by half a pixel. Any other is at least one pixel wide and high.
    """
    if x.ndim != 4 or boxes.shape[1:] != (4,) or boxes.dtype != x.dtype or counts.shape != x.shape[:1]:
        raise InvalidInput("X must be images, ROIs boxes of its dtype, and RoisNum a count for each image")
    if min(pooled_height, pooled_width, spatial_scale) <= 0:
        raise InvalidInput("the pooled sizes and spatial_scale must be positive")
    if 0 in x.shape[2:] or not np.isfinite(boxes).all():
        raise Undefined("the image is empty, or a box is not finite")
    require_size([len(boxes), x.shape[1], pooled_height, pooled_width])
    bins = {"pooled_height": pooled_height, "pooled_width": pooled_width, "sampling_ratio": sampling_ratio}
    down, across = _sides(x, boxes, {**bins, "spatial_scale": spatial_scale, "aligned": aligned})
    each_box = zip(images_of(counts, len(boxes)), down.weights(), across.weights(), strict=True)
    pooled = [_pooled(x[image], *weights) for image, *weights in each_box]
    return np.array(pooled, x.dtype).reshape(len(boxes), x.shape[1], pooled_height, pooled_width)


def _sides(x: Array, boxes: Array, attrs: Mapping[str, Any]) -> Iterator[_Side]:
    corners = boxes.astype(np.float64) * float(np.float32(attrs["spatial_scale"])) - attrs["aligned"] / 2
    for column, pixels, name in ((1, x.shape[2], "pooled_height"), (0, x.shape[3], "pooled_width")):
        starts, ends = corners[:, column], corners[:, column + 2]
        lengths = ends - starts if attrs["aligned"] else np.maximum(ends - starts, 1)
        drifts = 16 * wide_roundoff(x.dtype) * (np.maximum(abs(starts), abs(ends)) + 1)
        yield _Side(pixels, attrs[name], attrs["sampling_ratio"], starts, lengths, drifts)


def _pooled(image: Array, down: Array, across: Array) -> Array:
    rows, columns = (np.flatnonzero(each.any(0)) for each in (down, across))
    return np.asarray(down[:, rows] @ image[:, rows[:, None], columns] @ across[:, columns].T)

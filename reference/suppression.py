"""What non-maximum suppression works on: scored boxes, and how much they overlap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined, Unsupported


class Candidates(NamedTuple):
    """One element for each, in order of image, of label, and then of falling score."""

    images: Array
    labels: Array
    indices: Array
    """As the output Index counts them."""
    scores: Array
    boxes: Array

    def rows(self, picks: Array) -> Array:
        """As the output Out holds them."""
        labels = self.labels[picks].astype(self.scores.dtype)
        return np.column_stack([labels, self.scores[picks], self.boxes[picks]])

    def rivals(self) -> Iterator[Array]:
        """The numbers of the candidates of each image and label."""
        changes = (np.diff(self.images) != 0) | (np.diff(self.labels) != 0)
        yield from filter(len, np.split(np.arange(len(self.labels)), np.flatnonzero(changes) + 1))


def candidates_of(
    boxes: Array, scores: Array, counts: Array | None, score_threshold: float, background_label: int
) -> Candidates:
    is_candidate = scores > np.array(score_threshold, np.float32)
    if scores.ndim == 3:
        images, labels, numbers = np.nonzero(is_candidate)
        indices, own_boxes = images * scores.shape[2] + numbers, boxes[images, numbers]
    else:
        numbers, labels = np.nonzero(is_candidate)
        images = images_of(counts, len(scores))[numbers]
        indices, own_boxes = numbers * scores.shape[1] + labels, boxes[numbers, labels]
    found = Candidates(images, labels, indices, scores[is_candidate], own_boxes)
    order = np.lexsort((-found.scores, labels, images))
    order = order[labels[order] != background_label]
    return Candidates(*(each[order] for each in found))


def require_scored_boxes(boxes: Array, scores: Array) -> None:
    if boxes.dtype != scores.dtype:
        raise InvalidInput(f"BBoxes is {boxes.dtype}, and Scores {scores.dtype}")
    if boxes.ndim != 3 or scores.ndim not in (2, 3):
        raise InvalidInput(f"BBoxes must have rank 3 and Scores 2 or 3, not {boxes.ndim} and {scores.ndim}")
    if boxes.shape[:2] != (len(scores), scores.shape[-1]):
        raise InvalidInput(f"{list(scores.shape)} are not the scores of {list(boxes.shape)}")
    if scores.ndim == 3 and boxes.shape[2] in (8, 16, 24, 32):
        raise Unsupported("there is no reference for polygons")
    if boxes.shape[2] != 4:
        raise InvalidInput(f"a box has 4 coordinates, not {boxes.shape[2]}")


def images_of(counts: Array | None, total: int) -> Array:
    """The image of each box, where the boxes of all images come in one list."""
    if counts is None or counts.ndim != 1 or counts.dtype.name not in ("int32", "int64"):
        raise InvalidInput("RoisNum must be a vector of int32 or int64")
    if counts.sum() != total or (counts < 0).any():
        raise Undefined(f"RoisNum does not count the {total} boxes")
    return np.repeat(np.arange(len(counts)), counts)


def overlaps(boxes: Array, others: Array, normalized: bool) -> Array:
    """Intersection over union, of each box with each other. It is NaN where both are a line or a point.

    Coordinates that are not `normalized` number pixels, and a box includes its last one.
    """
    a, b = boxes.astype(np.float64).T[:, :, None], others.astype(np.float64).T[:, None]
    shared = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]) + (not normalized)).prod(0)
    are_apart = ((b[:2] > a[2:]) | (b[2:] < a[:2])).any(0)
    union = areas(boxes, normalized)[:, None] + areas(others, normalized) - shared
    with np.errstate(all="ignore"):
        return np.asarray(np.where(are_apart, 0, shared / union))


def areas(boxes: Array, normalized: bool) -> Array:
    """A box that ends before it starts has none."""
    sides = boxes[:, 2:].astype(np.float64) - boxes[:, :2]
    return np.asarray(np.where((sides < 0).any(1), 0, (sides + (not normalized)).prod(1)))


def thresholds(nms_threshold: float, nms_eta: float, count: int) -> Array:
    """The largest overlap that is allowed once 0, 1, ... `count` boxes of a class are kept."""
    found = np.full(count + 1, nms_threshold, np.float32)
    for kept in range(count if nms_eta < 1 else 0):
        found[kept + 1] = found[kept] * np.float32(nms_eta if found[kept] > 0.5 else 1)
    return found.astype(np.float64)

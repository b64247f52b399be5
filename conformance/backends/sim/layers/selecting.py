"""The layers whose output's shape depends on the data."""

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, models, require
from reference.dtypes import Array


@models("NonZero", implied=("indices_type",))
def non_zero(x: Array) -> Array:
    return np.argwhere(x != 0).T


@models("NMS", implied=("indices_type",), bounding_box_format=["CORNER_PAIRS"])
def nms(
    boxes: Array,
    scores: Array,
    most_per_class: Array,
    iou_threshold: Array | None = None,
    score_threshold: Array | None = None,
    *,
    bounding_box_format: str,
    topk_box_limit: int,
) -> tuple[Array, Array]:
    """Rows of (image, class, box), by image and then by score. NVIDIA leaves ties open: the first wins."""
    require(boxes.shape[:2] == scores.shape[:2], f"NMS of {list(boxes.shape)} by {list(scores.shape)}")
    images, count, classes = scores.shape
    limit, floor = (0.0 if each is None else each.item() for each in (iou_threshold, score_threshold))
    if not 0 <= limit <= 1:
        raise NotModelled(f"an NMS with an IoU threshold of {limit}")
    flat = scores.reshape(images, count * classes).astype(np.float64)
    order = np.argsort(-flat, axis=1, kind="stable")[:, :topk_box_limit]
    is_open = np.take_along_axis(flat, order, 1) > floor
    numbers, labels = np.divmod(order, max(classes, 1))
    rows = np.arange(images)[:, None]
    corners = boxes[rows, numbers] if boxes.ndim == 3 else boxes[rows, numbers, labels]
    is_kept = _survivors(corners.astype(np.float32), labels, is_open, limit, most_per_class.item())
    selected = np.stack([is_kept.nonzero()[0], labels[is_kept], numbers[is_kept]], axis=1)
    return selected, np.array(len(selected))


def _survivors(corners: Array, labels: Array, is_open: Array, limit: float, most: int) -> Array:
    """Each turn keeps the best open box of every image. Any two opposite corners give a box."""
    first, second = np.moveaxis(corners, -1, 0).reshape(2, 2, *labels.shape)
    low, high = np.minimum(first, second), np.maximum(first, second)
    areas = (high - low).prod(0)
    is_kept, is_open = np.zeros_like(is_open), is_open & (most > 0)
    while len(rows := np.flatnonzero(is_open.any(1))):
        best = is_open[rows].argmax(1)
        is_kept[rows, best], is_open[rows, best] = True, False
        starts = np.maximum(low[:, rows], low[:, rows, best, None])
        ends = np.minimum(high[:, rows], high[:, rows, best, None])
        shared = np.maximum(ends - starts, 0).prod(0)
        overlaps = shared / (areas[rows] + areas[rows, best, None] - shared)
        is_rival = labels[rows] == labels[rows, best, None]
        is_full = (is_kept[rows] & is_rival).sum(1, keepdims=True) >= most
        is_open[rows] &= ~(is_rival & (is_full | (overlaps > limit)))
    return is_kept

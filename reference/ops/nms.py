import numpy as np

from reference.catalogue import operator
from reference.dtypes import Array
from reference.suppression import candidates_of, overlaps, require_scored_boxes, thresholds
from reference.suppression_rule import suppression_rule


@operator(
    dtypes=("float32", "float64"),
    inputs=("BBoxes", "Scores", "RoisNum"),
    outputs=("Out", "Index", "NmsRoisNum"),
    open_ended=("Out", "Index"),
    rule=suppression_rule,
)
def multiclass_nms3(
    boxes: Array,
    scores: Array,
    counts: Array | None = None,
    *,
    score_threshold: float = 0.0,
    nms_top_k: int = -1,
    keep_top_k: int = -1,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> tuple[Array, Array, Array]:
    """Rows of label, score and box; the index of each; and how many each image has.

    Boxes of [images, boxes, 4] have scores of [images, classes, boxes]. Or boxes of [boxes, classes, 4] have
    scores of [boxes, classes], and RoisNum counts those of each image.

    In each image and class, the best `nms_top_k` above `score_threshold` are taken in turn, and kept unless
    they overlap too much with a kept one. An image then keeps its best `keep_top_k`. A negative k is none.
    """
    require_scored_boxes(boxes, scores)
    found = candidates_of(boxes, scores, counts, score_threshold, background_label)
    is_kept = np.zeros(len(found.scores), bool)
    for group in found.rivals():
        best = group[: _limit(nms_top_k)]
        allowed = thresholds(nms_threshold, nms_eta, len(best))[: _limit(keep_top_k)]
        is_kept[best[_survivors(found.boxes[best], allowed, normalized)]] = True
    picks = np.flatnonzero(is_kept)
    if keep_top_k >= 0:
        picks = picks[np.lexsort((-found.scores[picks], found.images[picks]))]
        images = found.images[picks]
        picks = np.sort(picks[np.arange(len(picks)) - np.searchsorted(images, images) < keep_top_k])
    if scores.ndim == 2:
        picks = picks[np.lexsort((found.indices[picks], found.labels[picks], found.images[picks]))]
    batch = len(scores if scores.ndim == 3 or counts is None else counts)
    totals = np.bincount(found.images[picks], minlength=batch)
    return found.rows(picks), found.indices[picks, None].astype(np.int32), totals.astype(np.int32)


def _limit(k: int) -> int | None:
    return k if k >= 0 else None


def _survivors(boxes: Array, allowed: Array, normalized: bool) -> list[int]:
    """At most one for each threshold."""
    kept: list[int] = []
    largest = np.full(len(boxes), -np.inf)
    for number in range(len(boxes)):
        if len(kept) < len(allowed) and largest[number] <= allowed[len(kept)]:
            kept.append(number)
            largest = np.maximum(largest, overlaps(boxes[number, None], boxes, normalized)[0])
    return kept

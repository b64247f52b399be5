"""Whether detections are what non-maximum suppression gives, for some order among equal scores.

That order decides which boxes survive, and so how many. Hence no one answer is expected: the rule checks
that no kept box is suppressed, and that each dropped one has a reason.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reference.accuracy import Close, Holds, Outcome, exact
from reference.dtypes import Array, Tensors
from reference.suppression import Candidates, areas, candidates_of, overlaps, thresholds


def suppression_rule(outcome: Outcome) -> Iterator[Close | Holds]:
    got, want, inputs, attrs = outcome.got, outcome.want, outcome.inputs, outcome.attrs
    if len(got) < 3:  # Without all of them, the detections cannot be traced to their boxes.
        for name in got:
            rows = np.array([len(got[name])])
            yield Holds(name, rows, rows == len(want[name]), f"{len(want[name])} rows")
        if all(got[name].shape == want[name].shape for name in got):
            yield from exact(outcome)
        return
    tensors = inputs["BBoxes"], inputs["Scores"], inputs.get("RoisNum")
    found = candidates_of(*tensors, attrs["score_threshold"], attrs["background_label"])
    yield from _checks(got, found, inputs["Scores"].ndim == 3, attrs, "")
    if any(got[name].tobytes() != want[name].tobytes() for name in got):  # A case file may supply them.
        yield from _checks(want, found, inputs["Scores"].ndim == 3, attrs, "expected ")


def _checks(
    outputs: Tensors, found: Candidates, shares_boxes: bool, attrs: Mapping[str, Any], whose: str
) -> Iterator[Close | Holds]:
    out, indices, counts = outputs["Out"], outputs["Index"], outputs["NmsRoisNum"]
    rows = np.array([len(indices)])
    yield Holds(f"{whose}rows of Index", rows, rows == len(out), f"{len(out)}, as Out has")
    if len(indices) != len(out):
        return
    picks = _picks(found, out[:, 0], indices[:, 0])
    yield Holds(f"{whose}Index", indices, picks >= 0, "a candidate of its row's label that is not yet used")
    if (picks < 0).any():
        return
    yield Close(f"{whose}Out", out, found.rows(picks))
    actual = np.bincount(found.images[picks], minlength=len(counts))
    yield Close(f"{whose}NmsRoisNum", counts, actual.astype(counts.dtype))
    most = attrs["keep_top_k"] if attrs["keep_top_k"] >= 0 else np.inf
    yield Holds(f"{whose}NmsRoisNum", counts, actual <= most, "at most keep_top_k")
    yield Holds(f"{whose}Index", indices, _is_in_order(found, picks, shares_boxes), "another order")

    # In a full image, a box needs no other reason to be dropped than that all the kept ones are as good.
    cuts = np.where(actual >= most, np.inf, -np.inf)
    np.minimum.at(cuts, found.images[picks], found.scores[picks])
    is_kept = np.isin(np.arange(len(found.scores)), picks)
    is_right = np.ones(len(is_kept), bool)
    for group in found.rivals():
        cut = cuts[found.images[group[0]]]
        is_right[group] = _is_right(found.boxes[group], found.scores[group], is_kept[group], cut, attrs)
    yield Holds(f"{whose}Index", indices, is_right[picks], "a box that is neither suppressed nor cut off")
    dropped = np.column_stack([found.labels, found.indices])[~is_kept & ~is_right]
    yield Holds(f"{whose}label and Index that Out lacks", dropped, np.zeros(dropped.shape, bool), "none")


def _picks(found: Candidates, labels: Array, indices: Array) -> Array:
    """The candidate that each row stands for, or -1. In fp16, neighbouring labels may be one number."""
    unused: dict[tuple[float, int], list[int]] = {}
    keys = zip(found.labels.astype(labels.dtype).tolist(), found.indices.tolist(), strict=True)
    for number, key in enumerate(keys):
        unused.setdefault(key, []).append(number)
    rows = zip(labels.tolist(), indices.tolist(), strict=True)
    return np.array([(unused.get(row) or [-1]).pop(0) for row in rows], int)


def _is_in_order(found: Candidates, picks: Array, shares_boxes: bool) -> Array:
    """Paddle's CPU kernel sorts an image's rows by label and score, and its GPU kernel by score alone.

    Where each class has boxes of its own, both sort by label and index.
    """
    images, labels, ranks = found.images[picks], found.labels[picks], -found.scores[picks]
    orders = [[labels, ranks], [ranks]] if shares_boxes else [[labels, found.indices[picks]]]
    return max((np.lexsort([*keys[::-1], images]) == np.arange(len(picks)) for keys in orders), key=np.sum)


def _is_right(boxes: Array, scores: Array, is_kept: Array, cut: float, attrs: Mapping[str, Any]) -> Array:
    """For the candidates of one image and class, best first."""
    is_right, matters = np.ones(len(scores), bool), is_kept | (scores > cut)
    most = attrs["nms_top_k"] if attrs["nms_top_k"] >= 0 else len(scores)
    starts, ends = (np.searchsorted(-scores, -scores, side) for side in ("left", "right"))
    kept, judged = np.flatnonzero(is_kept), np.flatnonzero(matters & (starts < most))
    low, high = _overlap_range(boxes[judged], boxes[kept], attrs["normalized"])
    allowed = thresholds(attrs["nms_threshold"], attrs["nms_eta"], len(kept))

    # A dropped box is best put after all the kept ones of its score.
    is_earlier = scores[kept] >= scores[judged, None]
    is_suppressed = (is_earlier & (high > allowed[is_earlier.sum(1), None])).any(1)
    is_right[judged] = is_kept[judged] | is_suppressed

    # nms_top_k may cut through equal scores. It then has room for all the kept, and no further survivor.
    if most < len(scores):
        is_tied = (starts < most) & (ends > most)
        room = (np.arange(len(scores)) < most)[is_tied].sum()
        if is_right[is_tied].sum() >= room:
            is_right[is_tied] = ~is_kept[is_tied] | (is_kept[is_tied].sum() <= room)
        is_right &= ~is_kept | (starts < most)
    if (starts[kept] < most).all():
        is_right[kept] &= _survive(low[is_kept[judged]], scores[kept], allowed)
    return is_right


def _survive(between: Array, scores: Array, allowed: Array) -> Array:
    """Whether each kept box overlaps little enough with those before it, in the best order of ties.

    The threshold only falls, so any box that can come last may as well.
    """
    np.fill_diagonal(between, -np.inf)
    is_left = np.ones(len(scores), bool)
    if (between <= allowed[-1]).all():
        return is_left
    for place in reversed(range(len(scores))):
        tied = np.flatnonzero(is_left & (scores == scores[place]))
        fitting = tied[(between[tied][:, is_left] <= allowed[place]).all(1)]
        if not len(fitting):
            return np.asarray(np.arange(len(scores)) != tied[-1])
        is_left[fitting[0]] = False
    return ~is_left


def _overlap_range(boxes: Array, others: Array, normalized: bool) -> tuple[Array, Array]:
    """The formula rounds about 16 times in fp32. Adding a pixel to a coordinate rounds by its size.

    Where a box has no area, Paddle's GPU kernel gives 0. Its CPU kernel may give NaN, which suppresses.
    """
    overlap = np.nan_to_num(overlaps(boxes, others, normalized), nan=np.inf)
    error = 2.0**-24 * (16 + (0 if normalized else 8 * float(abs(boxes).max(initial=0))))
    has_area = np.outer(areas(boxes, normalized) > 0, areas(others, normalized) > 0)
    low, high = overlap * (1 - error), overlap * (1 + error)
    return np.where(has_area, low, np.minimum(low, 0)), np.where(has_area, high, np.maximum(high, 0))

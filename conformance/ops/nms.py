import functools
from typing import Any

import numpy as np

from conformance.cases.data import Draw
from conformance.planning.boxes import box_counts, uniform
from conformance.planning.calls import paddle
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import SHAPE_MODE, Input, Record, Row, example
from conformance.planning.sizes import at
from reference.dtypes import Array

_LOST = -4.0
"""A score below every threshold that is tried."""


def _boxes(draw: Draw) -> Array:
    """So crowded that overlaps of every degree come up, and so small that a pixel more counts."""
    spread = 1 + draw.shapes["BBoxes"][1] ** 0.5 / 4
    starts, sides = uniform(draw, -spread, spread), uniform(draw, 2, 6)
    if draw.kind == "subpixel":
        starts, sides = starts / 2, sides / 8
    elif draw.kind == "ties" or not draw.attrs["normalized"]:
        starts, sides = starts.round(), sides.round()
    if draw.kind == "flipped":
        sides *= np.choose(draw.below(8), [-1, 0, 1, 1, 1, 1, 1, 1])
    return np.where(draw.positions % 4 < 2, starts, np.roll(starts, 2) + sides)


def _scores(draw: Draw) -> Array:
    """Enough candidates to fill keep_top_k many times over. More would only cost time."""
    threshold = np.float32(draw.attrs["score_threshold"])
    scores = uniform(draw, -1, 1.5)
    if draw.kind == "ties":
        scores = draw.among([0.75, float(threshold), 0.875, 0.625, 0.75])
    elif draw.kind == "equal":
        scores = draw.among([0.75])
    elif draw.kind == "adjacent":  # fp16 cannot tell these apart, nor from the threshold.
        scores = threshold + np.spacing(max(abs(threshold), np.float32(2**-8))) * (draw.shuffled() % 4096 - 8)
    elif draw.kind == "nonfinite":
        scores = np.choose(draw.below(8), [np.nan, np.inf, -np.inf, *[scores] * 5])
    wanted = {"none": 0, "lone": 1}.get(draw.kind, 200 + 40 * max(draw.attrs["keep_top_k"], 0))
    return np.where(draw.shuffled() < wanted, scores if wanted > 1 else 0.75, _LOST)


def _inputs(row: Row) -> dict[str, Any]:
    row.require(row[SHAPE_MODE] != "implicit")  # It has no shapes that depend on data.
    batch, classes, boxes = row.shape
    if not row["per_class"]:
        return {"BBoxes": [batch, boxes, 4], "Scores": [batch, classes, boxes]}
    row.require(at(batch, "min"))
    return {"BBoxes": [boxes, classes, 4], "Scores": [boxes, classes], "RoisNum": Input([batch], "int32")}


def _call(a: Any, boxes: Any, scores: Any, counts: Any) -> Any:
    """Paddle has no function for it, so PaddleDetection calls the op itself."""
    limits = a.score_threshold, a.nms_top_k, a.keep_top_k, a.nms_threshold
    return paddle._C_ops.multiclass_nms3(
        boxes, scores, counts, *limits, a.normalized, a.nms_eta, a.background_label
    )


_MAX_BOXES = 5000
"""TensorRT's NMS looks at no more."""
_PPYOLOE = {"score_threshold": 0.01, "nms_top_k": 1000, "keep_top_k": 300, "nms_threshold": 0.7}

RECORDS = [
    Record(
        "multiclass_nms3",
        _call,
        saved_as={"multiclass_nms3": "BBoxes Scores RoisNum"},
        factors={
            "per_class": {"": False, "per_class": True},
            "score_threshold": {"": 0.3, "any_positive": 0.0, "logits": -0.5},
            "nms_top_k": {"": 1000, "all_taken": -1, "take5": 5, "take1": 1},
            "keep_top_k": {"": 9, "all_kept": -1, "keep1": 1, "keep40": 40},
            "nms_threshold": {"": 0.3, "lenient": 0.6, "disjoint": 0.0},
            "normalized": {"": True, "pixels": False},
            "background_label": {"": -1, "background0": 0, "background2": 2},
        },
        inputs=_inputs,
        portable=lambda row: row["nms_top_k"] >= 0 or at(row.shape[2], "max") <= _MAX_BOXES,
        axes={"batch": (1, 2, 3), "classes": (3, 4, 5), "boxes": (7, 19, 26)},
        along="boxes",
        long=LONG_SIDE,
        data=("distinct", "ties", "equal", "adjacent", "nonfinite", "flipped", "lone", "none"),
        large_data=("distinct", "ties"),
        makers={"BBoxes": _boxes, "Scores": _scores, "RoisNum": functools.partial(box_counts, "BBoxes")},
        models={
            "model": example("", [1, 80, 8400], **_PPYOLOE),
            "model_rcnn": example("per_class", [1, 80, 1000], score_threshold=0.05, keep_top_k=100),
        },
        examples={
            # The last survivors are not among the 5,000 best scores, which are all that one NMS layer sees.
            "crowded": example("disjoint data:distinct", [1, 24, 1000], keep_top_k=600),
            "best_of_many": example("disjoint data:distinct", [1, 1, 8400], nms_top_k=400, keep_top_k=300),
            # Some survivors come from the last hundred that are taken.
            **{
                f"best_{taken}": example("data:distinct", [1, 1, 8400], nms_top_k=taken, keep_top_k=800)
                for taken in (1000, 3000)
            },
            "all_of_many": example("all_taken data:distinct", [1, 1, 3000], keep_top_k=800),
            "take0": example(nms_top_k=0),
            "keep0": example(keep_top_k=0),
            "minus2": example(nms_top_k=-2, keep_top_k=-2),
            "only_background": example("background0", [2, 1, 9]),
            "no_overlap_counts": example(nms_threshold=1.0),
            "negative_overlap": example("data:distinct", nms_threshold=-0.5),
            "idle_eta": example(nms_threshold=0.5, nms_eta=0.5),
            "large_eta": example("lenient", nms_eta=1.5),
            "adaptive": example("all_kept data:distinct data:ties", nms_threshold=0.9, nms_eta=0.7),
            **{
                f"adaptive_{label}": example(
                    f"{label} all_kept data:distinct", nms_threshold=0.9, nms_eta=0.7
                )
                for label in ("pixels", "per_class")
            },
            "idle_counts": example(RoisNum=Input([2], "int32", values=[1, 1])),
            "subpixel": example("pixels disjoint all_kept data:subpixel"),
            "too_many": example("all_taken data:distinct", [1, 1, 8400]),
            "polygon": example("data:none", BBoxes=[2, 19, 8]),
        },
        invalid={
            "five_coordinates": example(BBoxes=[2, 19, 5]),
            "other_boxes": example(Scores=[2, 4, 18]),
            "other_classes": example("per_class", Scores=[19, 3]),
            "rank4": example(Scores=[2, 4, 19, 1]),
        },
    )
]

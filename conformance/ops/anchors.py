from typing import Any

from conformance.cases.data import Draw
from conformance.planning.boxes import uniform
from conformance.planning.calls import paddle
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import SHAPE_MODE, Input, Record, Row, example
from conformance.planning.sizes import Sizes, at
from reference.dtypes import Array


def _logits(draw: Draw) -> Array:
    if draw.kind == "round":  # A confidence may then be just 0.5.
        return draw.below(5) - 2
    reach = 30 if draw.kind == "saturated" else 6
    return uniform(draw, -reach, reach / 2)


def _image_sizes(draw: Draw) -> Array:
    """Neither square nor alike, and some beyond the integers of fp16."""
    return 100 + draw.below(4000)


def _classes(row: Row) -> int:
    return at(row.shape[1], "opt")


def _yolo_inputs(row: Row) -> dict[str, Any]:
    batch, _, height, width = row.shape
    channels = len(row["anchors"]) // 2 * (5 + _classes(row) + row["iou"]["iou_aware"])
    return {"X": [batch, channels, height, width], "ImgSize": Input([batch, 2], "int32")}


def _yolo_call(a: Any, x: Any, sizes: Any) -> Any:
    settings = a.anchors, a.class_num, a.conf_thresh, a.downsample_ratio, a.clip_bbox
    return paddle.vision.ops.yolo_box(x, sizes, *settings, None, a.scale_x_y, a.iou_aware, a.iou_aware_factor)


def _anchor_inputs(row: Row) -> dict[str, Sizes]:
    row.require(row[SHAPE_MODE] != "implicit")  # The outputs have no batch axis.
    return {"Input": row.shape}


def _anchor_call(a: Any, x: Any) -> Any:
    """Paddle 3 has no function for it."""
    return paddle._C_ops.anchor_generator(x, a.anchor_sizes, a.aspect_ratios, a.variances, a.stride, a.offset)


RECORDS = [
    Record(
        "yolo_box",
        _yolo_call,
        saved_as={"yolo_box": "X ImgSize"},
        factors={
            "anchors": {"": [10, 13, 16, 30, 33, 23], "one_anchor": [116, 90]},
            "conf_thresh": {"": 0.01, "confident": 0.5, "all_kept": 0.0},
            "downsample_ratio": {"": 32, "ratio7": 7},
            "clip_bbox": {"": True, "unclipped": False},
            "scale_x_y": {"": 1.0, "stretched": 1.05, "narrowed": 0.7},
            "iou": {
                "": {"iou_aware": False, "iou_aware_factor": 0.5},
                "iou_aware": {"iou_aware": True, "iou_aware_factor": 0.4},
                "iou_unused": {"iou_aware": True, "iou_aware_factor": 0.0},
                "iou_alone": {"iou_aware": True, "iou_aware_factor": 1.0},
            },
        },
        attrs={"class_num": _classes},
        inputs=_yolo_inputs,
        axes={"batch": (1, 2, 3), "classes": 4, "height": (2, 3, 6), "width": (3, 5, 7)},
        along="width",
        long=LONG_SIDE,
        data=("distinct", "round", "saturated"),
        makers={"X": _logits, "ImgSize": _image_sizes},
        models={"model": example("stretched iou_aware", [1, 80, 19, 19])},
        invalid={
            "channels": example(class_num=3),
            "odd_anchors": example(anchors=[10, 13, 16, 30, 33, 23, 5]),
            "no_classes": example(X=[2, 15, 3, 5], class_num=0),
            "factor_above1": example("iou_aware", iou_aware_factor=1.5),
            "three_sizes": example(ImgSize=Input([2, 3], "int32")),
            "other_batch": example(ImgSize=Input([3, 2], "int32")),
        },
    ),
    Record(
        "anchor_generator",
        _anchor_call,
        saved_as={"anchor_generator": "Input"},
        factors={
            "anchor_sizes": {"": [64.0, 32.0, 100.5], "one_size": [24.0]},
            # At a stride of 16, 0.625 gives a height of just 12.5.
            "aspect_ratios": {"": [0.5, 1.0, 2.0], "half_pixel": [0.625], "repeated": [3.0, 0.3, 3.0]},
            "variances": {"": [0.1, 0.2, 0.3, 0.4], "unit": [1.0] * 4},
            "stride": {"": [16.0, 16.0], "oblong": [8.0, 12.5]},
            "offset": {"": 0.5, "cornered": 0.0, "shifted": -0.3},
        },
        inputs=_anchor_inputs,
        axes={"batch": (1, 2, 3), "channels": 2, "height": (2, 3, 6), "width": (3, 5, 7)},
        along="width",
        long=LONG_SIDE,
        data=("distinct",),
        models={"model": example("", [1, 256, 50, 84], anchor_sizes=[32.0, 64.0, 128.0, 256.0, 512.0])},
        invalid={"rank3": example(Input=[2, 3, 5])},
        quirks={
            "only the legacy operator checks for positive sizes, ratios and strides": lambda a, x: any(
                min(each, default=0) <= 0 for each in (a.anchor_sizes, a.aspect_ratios, a.stride)
            )
        },
    ),
]

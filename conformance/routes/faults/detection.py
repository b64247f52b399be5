"""The known faults on the detection ops, grid_sampler, where_index and linear_interp_v2."""

from conformance.routes.faults import REFUSAL, SHAPE, VALUES, Fault, Seen

_LINEAR, _NMS = "linear_interp_v2", "multiclass_nms3"


def _shares_boxes(c: Seen) -> bool:
    return len(c.shapes["Scores"]) == 3


PADDLE3 = [
    Fault(
        "wrong",
        "Linear resizing ignores `align_mode=1`",
        _LINEAR,
        lambda c: c.a.align_mode == 1 and not c.a.align_corners,
        VALUES,
        "The converter never reads it, and takes HALF_PIXEL.",
        "Use `align_mode=0`.",
    ),
    Fault(
        "refused",
        "Linear resizing of a dynamic width to a fixed size is refused",
        _LINEAR,
        lambda c: c.is_dynamic and c.a.out_w > 0 and not c.has("SizeTensor", "OutSize"),
        REFUSAL,
        "The scale is the size over -1.",
        "Give the size as a list of tensors.",
    ),
]

PADDLE2ONNX = [
    Fault(
        "refused",
        "Linear resizing in NWC is not exported",
        _LINEAR,
        lambda c: c.a.data_layout == "NHWC",
        "Data format of NHWC",
        "The mapper declines it.",
        "Use NCW.",
    ),
    Fault(
        "refused",
        "Linear resizing with `scale_factor` is not exported",
        _LINEAR,
        lambda c: c.a.scale,
        "FloatAttribute|isInFlight",
        "Paddle 3.3 saves the scale as a double.",
        "Give `size`.",
    ),
    Fault(
        "refused",
        "grid_sample of a volume is refused",
        "grid_sampler",
        lambda c: len(c.x) == 5,
        REFUSAL,
        "TensorRT 8's GridSample takes only images.",
    ),
    Fault(
        "refused",
        "deform_conv2d without a mask is not exported",
        "deformable_conv",
        lambda c: not c.has("Mask"),
        "pointer is null",
        "The mapper reads the mask, though it is optional.",
    ),
    Fault(
        "refused",
        "deform_conv2d is not parsed",
        "deformable_conv",
        lambda c: c.has("Mask"),
        "parser refused",
        "It becomes opset 19's DeformConv, for which TensorRT has neither a layer nor a plugin of that name.",
    ),
    Fault(
        "refused",
        "multiclass_nms3 with boxes for each class is not exported",
        _NMS,
        lambda c: not _shares_boxes(c),
        "Lod Tensor input",
        "The mapper takes only scores of rank 3.",
    ),
    Fault(
        "refused",
        "multiclass_nms3 with a dynamic number of classes is not exported",
        _NMS,
        lambda c: c.is_dynamic,
        "should be fixed",
        "The mapper declines it.",
    ),
    Fault(
        "refused",
        "multiclass_nms3 takes only one image",
        _NMS,
        lambda c: _shares_boxes(c) and (c.x[0] != 1 or c.is_dynamic),
        "Concat|static dimensions",
        "The mapper drops the batch index, and warns of that.",
        "Run one image at a time.",
    ),
    Fault(
        "wrong",
        "multiclass_nms3 with a dynamic number of boxes gives wrong scores",
        _NMS,
        lambda c: c.is_dynamic,
        r"^Out\[",
        "A score is looked up at the class times the number of boxes, for which the mapper takes -1.",
        "Export with a fixed size.",
    ),
    Fault(
        "wrong",
        "multiclass_nms3 with `nms_top_k=-1` finds nothing",
        _NMS,
        lambda c: c.a.nms_top_k < 0,
        "that Out lacks",
        "It becomes NonMaxSuppression's largest number of boxes as it is.",
        "Give the number of boxes.",
    ),
    Fault(
        "wrong",
        "multiclass_nms3 applies `nms_top_k` after the suppression",
        _NMS,
        lambda c: _shares_boxes(c) and 0 < c.a.nms_top_k < c.x[1],
        "nor cut off",
        "Paddle limits the candidates of a class, and NonMaxSuppression its survivors.",
    ),
    Fault(
        "wrong",
        "multiclass_nms3 gives its classes in falling order",
        _NMS,
        lambda c: _shares_boxes(c) and c.shapes["Scores"][1] > 1,
        "another order",
        "The file has opset 10, and sorts with opset 11's `largest=0`. The parser ignores that, and ONNX "
        "Runtime refuses the file.",
    ),
    Fault(
        "refused",
        "yolo_box with `iou_aware` is refused",
        "yolo_box",
        lambda c: c.a.iou_aware,
        "broadcast dimensions",
        "The mapper keeps the IoU channels where it means to drop them.",
    ),
    Fault(
        "refused",
        "yolo_box of an empty input is refused",
        "yolo_box",
        lambda c: 0 in c.x,
        f"{REFUSAL}|{SHAPE}",
        "It reshapes with -1.",
    ),
    Fault(
        "special",
        "In FP16, yolo_box keeps a dropped box whose size overflows",
        "yolo_box",
        lambda c: c.is_half and c.data == "saturated",
        r"^Boxes\[",
        "It drops a box by a product with 0, which makes NaN of an infinity.",
    ),
]

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import operator
from reference.dot_products import step_roundoff, underflow, wide_roundoff
from reference.dtypes import Array
from reference.errors import InvalidInput
from reference.sizes import require_size

_DTYPES = ("float32", "float64")


class _Decoded(NamedTuple):
    """Each is [images, boxes, ...] in float64, before the threshold."""

    logits: Array
    """Of x, y, width, height, objectness, each class, and the IoU if there is one."""
    confidence: Array
    scores: Array
    boxes: Array
    centre_terms: Array
    """The sum of the magnitudes from which a centre is computed."""
    halves: Array


def _yolo_rule(outcome: Outcome) -> Iterator[Close]:
    """A sigmoid costs 14 roundings, and an exp 4, each with 2.4 |x| more for a fast exp. A power costs 8,
    and 6 |x| for its fast log. Near `conf_thresh`, that error decides whether a box is kept.
    """
    x, attrs = outcome.inputs["X"], outcome.attrs
    found = _decoded(x, outcome.inputs["ImgSize"], attrs)
    step, growth = step_roundoff(x.dtype), wide_roundoff(x.dtype) * abs(found.logits)
    doubt = 14 * step + 2.4 * growth[..., 4:5]
    if attrs["iou_aware"]:
        doubt = 24 * step + 9 * (growth[..., 4:5] + growth[..., -1:])
    sides = 16 * step * found.centre_terms + (12 * step + 2.4 * growth[..., 2:4]) * found.halves
    of_scores = doubt + 15 * step + 2.4 * growth[..., 5 : 5 + attrs["class_num"]]
    floor = step if x.dtype == np.float16 else step * underflow(x.dtype)  # A sigmoid may come from a tanh.
    threshold = float(np.float32(attrs["conf_thresh"]))
    is_open = abs(found.confidence - threshold) <= doubt * found.confidence
    is_kept = found.confidence >= threshold
    for name, kept, slack in (
        ("Boxes", found.boxes, np.tile(sides, 2)),
        ("Scores", found.scores, of_scores * found.scores + floor),
    ):
        if name in outcome.got:
            alone = replace(outcome, got={name: outcome.got[name]})
            (check,) = arithmetic(alone, ulps=1, slack=np.where(is_kept, slack, 0))
            other = np.where(is_open, np.where(is_kept, 0, kept), check.want).astype(x.dtype)
            yield replace(check, also=[(other, np.where(is_kept != is_open, slack, 0))])


@operator(dtypes=_DTYPES, inputs=("X", "ImgSize"), outputs=("Boxes", "Scores"), rule=_yolo_rule)
def yolo_box(
    x: Array,
    image_sizes: Array,
    *,
    anchors: Sequence[int] = (),
    class_num: int = 1,
    conf_thresh: float = 0.01,
    downsample_ratio: int = 32,
    clip_bbox: bool = True,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Array, Array]:
    """A box and its class scores for each anchor and cell. Both are 0 below `conf_thresh`.

    The channels hold x, y, width, height, objectness and the classes of each anchor in turn. With `iou_aware`
    one IoU for each anchor comes first. `anchors` are (width, height), and ImgSize is (height, width).
    """
    if not anchors or len(anchors) % 2 or class_num < 1 or (iou_aware and not 0 <= iou_aware_factor <= 1):
        raise InvalidInput("anchors must be pairs, class_num positive, and iou_aware_factor from 0 to 1")
    if x.ndim != 4 or x.shape[1] != len(anchors) // 2 * (5 + class_num + iou_aware):
        raise InvalidInput(f"{list(x.shape)} does not fit the anchors and classes")
    if image_sizes.shape != (len(x), 2) or image_sizes.dtype != np.int32:
        raise InvalidInput("ImgSize must hold two int32 for each image")
    attrs = {"anchors": anchors, "downsample_ratio": downsample_ratio, "clip_bbox": clip_bbox}
    blend = {"scale_x_y": scale_x_y, "iou_aware": iou_aware, "iou_aware_factor": iou_aware_factor}
    found = _decoded(x, image_sizes, {**attrs, **blend, "class_num": class_num})
    is_dropped = found.confidence < float(np.float32(conf_thresh))
    boxes, scores = (np.where(is_dropped, 0, each).astype(x.dtype) for each in (found.boxes, found.scores))
    return boxes, scores


@np.errstate(all="ignore")
def _decoded(x: Array, image_sizes: Array, attrs: Mapping[str, Any]) -> _Decoded:
    (batch, _, height, width), anchors = x.shape, np.reshape(attrs["anchors"], (-1, 2))
    count, fields = len(anchors), 5 + attrs["class_num"]
    ious, others = np.split(x.astype(np.float64), [count * attrs["iou_aware"]], axis=1)
    parts = [
        each.reshape(batch, count, size, height * width)
        for each, size in ((others, fields), (ious, int(attrs["iou_aware"])))
    ]
    logits: Array = np.concatenate(parts, 2).swapaxes(2, 3)
    logits = logits.reshape(batch, count * height * width, logits.shape[3])
    shares = 1 / (1 + np.exp(-logits))
    scale, factor = (float(np.float32(attrs[name])) for name in ("scale_x_y", "iou_aware_factor"))
    confidence = shares[..., 4:5]
    if attrs["iou_aware"]:
        confidence = confidence ** (1 - factor) * shares[..., -1:] ** factor

    anchor, row, column = np.indices((count, height, width)).reshape(3, count * height * width)
    cells, sizes = np.stack([column, row], 1), image_sizes[:, None, ::-1]
    cell_sizes = sizes / np.array([width, height])
    centres = (cells + shares[..., :2] * scale - (scale - 1) / 2) * cell_sizes
    halves = np.exp(logits[..., 2:4]) * anchors[anchor] * cell_sizes / attrs["downsample_ratio"] / 2
    low, high = centres - halves, centres + halves
    if attrs["clip_bbox"]:
        low, high = np.fmax(low, 0), np.fmin(high, sizes - 1)
    terms = (cells + abs(scale) + abs(scale - 1) / 2) * abs(cell_sizes)
    scores = confidence * shares[..., 5:fields]
    return _Decoded(logits, confidence, scores, np.concatenate([low, high], 2), terms, abs(halves))


def _anchor_rule(outcome: Outcome) -> Iterator[Close]:
    """A corner is a centre and half a side, which cancel. Each costs four roundings."""
    anchors = outcome.want["Anchors"]
    terms = abs(anchors[..., :2].astype(np.float64)) + abs(anchors[..., 2:]) + 1
    terms += abs(outcome.attrs["offset"] * np.array(outcome.attrs["stride"]))
    for name, got in outcome.got.items():
        slack = 4 * step_roundoff(got.dtype) * np.tile(terms, 2) if name == "Anchors" else None
        yield Close(name, got, outcome.want[name], zeros_tie=True, slack=slack)


@operator(dtypes=_DTYPES, inputs=("Input",), outputs=("Anchors", "Variances"), rule=_anchor_rule)
def anchor_generator(
    x: Array,
    *,
    anchor_sizes: Sequence[float] = (),
    aspect_ratios: Sequence[float] = (),
    variances: Sequence[float] = (),
    stride: Sequence[float] = (16.0, 16.0),
    offset: float = 0.5,
) -> tuple[Array, Array]:
    """[H, W, ratios times sizes, 4]: the boxes around each cell of x, and `variances` for each.

    `stride` is (across, down). A cell takes each ratio of height to width, in whole pixels, and is scaled.
    """
    if x.ndim != 4 or len(variances) != 4 or len(stride) != 2:
        raise InvalidInput("Input must have rank 4, variances 4 numbers, and stride 2")
    if min(*anchor_sizes, *aspect_ratios, *stride) <= 0 or not anchor_sizes or not aspect_ratios:
        raise InvalidInput("there must be sizes and ratios, and they and the strides must be positive")
    require_size([*x.shape[2:], len(anchor_sizes) * len(aspect_ratios), 4])
    held = np.float64 if x.dtype == np.float64 else np.float32
    sizes, ratios, steps = (
        np.array(each, np.float32).astype(held) for each in (anchor_sizes, aspect_ratios, stride)
    )
    widths = np.floor(np.sqrt(steps.prod() / ratios) + 0.5)
    cells = np.stack([widths, np.floor(widths * ratios + 0.5)], 1).astype(np.float64)
    halves = ((cells[:, None] * sizes[:, None] / steps).reshape(-1, 2) - 1) / 2
    places = np.moveaxis(np.indices(x.shape[2:])[::-1], 0, -1)[:, :, None]
    centres = places * steps + float(np.float32(offset)) * (steps.astype(np.float64) - 1)
    anchors = np.concatenate([centres - halves, centres + halves], -1).astype(x.dtype)
    return anchors, np.broadcast_to(np.array(variances, np.float32), anchors.shape).astype(x.dtype)

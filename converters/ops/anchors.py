import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.indexing import counting, numbers, reshape, table, take, transpose
from converters.moving import joined, window
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("yolo_box")
def yolo_box(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    _check_yolo(ctx, inputs, attrs)
    ctx.needs_fp32 = True
    x, count, classes = Term(ctx, inputs["X"]), len(attrs["anchors"]) // 2, attrs["class_num"]
    *batch, _, height, width = shape_of(ctx, x.tensor)
    rank, skipped = len(batch) + 4, count * attrs["iou_aware"]

    def fields(first: int, size: int, period: int = 5 + classes) -> Term:
        """[images, anchors, H, W, size], from this channel of the first anchor on."""
        channels = ctx.constant(np.arange(count)[:, None] * period + first + np.arange(size), "int32")
        found = take(x, Term(ctx, channels), len(batch))
        return transpose(found, *range(rank - 3), rank - 2, rank - 1, rank - 3)

    confidence = _sigmoid(fields(skipped + 4, 1))
    if attrs["iou_aware"]:
        factor = float(np.float32(attrs["iou_aware_factor"]))
        confidence = confidence.binary("POW", 1 - factor) * _sigmoid(fields(0, 1, 1)).binary("POW", factor)
    is_kept = 1 - (attrs["conf_thresh"] - confidence).is_positive()

    sizes = take(Term(ctx, inputs["ImgSize"]), table(ctx, [1, 0], 0, 1, "int32"), len(batch))
    sizes = reshape(sizes.cast("float32"), *batch, 1, 1, 1, 2)
    cell_sizes = sizes / numbers(ctx, [width, height], rank)
    scale = float(np.float32(attrs["scale_x_y"]))
    within = _sigmoid(fields(skipped, 2)) * scale - (scale - 1) / 2
    centres = (_cells(height, width, ctx.shape_ranges["X"][1], rank, 2) + within) * cell_sizes
    anchors = np.reshape(attrs["anchors"], [1] * len(batch) + [count, 1, 1, 2])
    spans = Term(ctx, ctx.constant(anchors / (2 * attrs["downsample_ratio"]), "float32")) * cell_sizes
    halves = fields(skipped + 2, 2).unary("EXP") * spans
    low, high = centres - halves, centres + halves
    if attrs["clip_bbox"]:
        low, high = low.binary("MAX", 0), high.binary("MIN", sizes - 1)
    boxes = Term(ctx, joined(ctx, [low.tensor, high.tensor], rank - 1)) * is_kept
    scores = confidence * is_kept * _sigmoid(fields(skipped + 5, classes))
    return {
        "Boxes": reshape(boxes, *batch, height * width * count, 4).tensor,
        "Scores": reshape(scores, *batch, height * width * count, classes).tensor,
    }


def _check_yolo(ctx: Context, inputs: Inputs, attrs: Attrs) -> None:
    x, sizes, (count, odd) = inputs["X"], inputs["ImgSize"], divmod(len(attrs["anchors"]), 2)
    ctx.require_dtype(x, "float32")
    ctx.require_dtype(sizes, "int32")
    ctx.require((ctx.rank(x), ctx.rank(sizes)) == (4, 2), "X must have rank 4, and ImgSize rank 2")
    ctx.require(min(count, attrs["class_num"]) > 0 and not odd, "there must be classes, and pairs of anchors")
    is_share = 0 <= attrs["iou_aware_factor"] <= 1
    ctx.require(is_share or not attrs["iou_aware"], "iou_aware_factor must be from 0 to 1")
    *batch, channels, _, _ = shape_of(ctx, x)
    channels.require_equal(count * (5 + attrs["class_num"] + attrs["iou_aware"]), "X has other channels")
    for size, wanted in zip(shape_of(ctx, sizes), [*batch, Extent(ctx, 2)], strict=True):
        size.require_equal(wanted, "ImgSize must hold two numbers for each image")


def _sigmoid(x: Term) -> Term:
    """TensorRT 8.5's own loses a small result."""
    return x.like(1) / ((0 - x).unary("EXP") + 1)


def _cells(height: Extent, width: Extent, largest: tuple[int, ...], rank: int, coordinates: int) -> Term:
    """[..., H, W, coordinates], with each cell's column and row in turn."""
    is_row = table(height.ctx, [0, 1] * (coordinates // 2), -1, rank)
    return counting(height, largest[2], -3, rank) * is_row + counting(width, largest[3], -2, rank) * (
        1 - is_row
    )


@converter("anchor_generator")
def anchor_generator(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["Input"]
    sizes, ratios, steps = (
        np.array(attrs[name], np.float32) for name in ("anchor_sizes", "aspect_ratios", "stride")
    )
    ctx.require_dtype(x, "float32")
    ctx.require(ctx.rank(x) == 4, "Input must have rank 4")
    ctx.require((len(attrs["variances"]), steps.size) == (4, 2), "variances must be 4 numbers, and stride 2")
    is_sound = all(each.size and each.min() > 0 for each in (sizes, ratios, steps))
    ctx.require(is_sound, "sizes, ratios and strides must be positive")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch gives every output a batch axis")
    ctx.needs_fp32 = True
    corners, middle = [], np.float32(attrs["offset"]) * (steps.astype(np.float64) - 1)
    for ratio in ratios:
        across = int(np.sqrt(steps.prod() / ratio) + 0.5)
        cell = np.array([across, int(np.float32(across) * ratio + 0.5)])
        for half in ((cell * size / steps - 1) / 2 for size in sizes):
            corners.append([*(middle - half), *(middle + half)])
    *_, height, width = shape_of(ctx, x)
    cells = reshape(_cells(height, width, ctx.shape_ranges["Input"][1], 3, 4), height, width, 1, 4)
    anchors = cells * table(ctx, steps.tolist() * 2, 3, 4) + Term(ctx, ctx.constant([[corners]], "float32"))
    shape = [height, width, *extents(ctx, (len(corners), 4))]
    variances = window(ctx, table(ctx, attrs["variances"], 3, 4).tensor, shape, {}, mode="CLAMP")
    return {"Anchors": anchors.tensor, "Variances": variances}

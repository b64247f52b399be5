"""TensorRT 8.5 fuses no layer that meets a shape which depends on data, so few layers here do."""

import math

import numpy as np

from converters.context import Context
from converters.extents import Extent, extents, shape_of
from converters.indexing import counting, membership, numbers, reduce, reshape, table, take, transpose
from converters.moving import filled, joined, window
from converters.ops.top_k import MAX_K, bare_top_k
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor
from reference.errors import Unsupported

MAX_BOXES = 5000
"""NMS looks at no more for one batch item."""


@converter("multiclass_nms3")
def multiclass_nms3(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    _check(ctx, inputs, attrs)
    ctx.needs_fp32 = True  # Labels and indices are held as floats.
    threshold = attrs["score_threshold"]
    floor = min(2 * threshold, 0) - 1  # The score of all that is no candidate.
    scores, boxes, rows = _candidates(ctx, inputs, attrs, floor)
    batch, classes, count = shape_of(ctx, scores.tensor)
    most = ctx.shape_ranges["RoisNum" if len(inputs["Scores"].shape) == 2 else "Scores"][1][0]

    def picked(places: Term, *terms: Term) -> list[Term]:
        """Each term's elements at these places of its last axis."""
        *outer, length = shape_of(ctx, terms[0].tensor)
        starts = counting(batch, most, 0, len(outer) + 1, "int32")
        if len(outer) > 1:
            starts = starts * classes.size + table(ctx, range(classes.size), 1, 3, "int32")
        places = places + starts * length.size
        return [take(reshape(each, -1), places) for each in terms]

    taken = _at_most(count.size, attrs["nms_top_k"])
    kept = _at_most(taken, attrs["keep_top_k"])
    if taken + kept > MAX_BOXES:
        raise Unsupported(f"NMS takes {MAX_BOXES} boxes, and this needs {taken + kept}: set nms_top_k")
    scores, places = _top(scores, taken)
    (rows,) = picked(places, rows)
    survivors = _survivors(take(boxes, rows), kept, attrs)
    scores, rows = picked(survivors, _padded(scores, 2, kept, floor), _padded(rows, 2, kept, 0))
    if len(inputs["Scores"].shape) == 2:
        scores, rows = picked(_top(rows.cast("float32"), kept, largest=False)[1], scores, rows)

    labels = table(ctx, np.arange(classes.size).repeat(kept).tolist(), 1, 2)
    scores, rows = (reshape(each, batch, classes * kept) for each in (scores, rows))
    labels = Term(ctx, window(ctx, labels.tensor, [batch, classes * kept], {}, mode="CLAMP"))
    if (total := _at_most(classes.size * kept, attrs["keep_top_k"])) < classes.size * kept:
        in_order = _top(_top(scores, total)[1].cast("float32"), total, largest=False)[0].cast("int32")
        scores, rows, labels = picked(in_order, scores, rows, labels)
    return _detections(scores.binary("GREATER", threshold), labels, scores, rows, boxes)


def _check(ctx: Context, inputs: Inputs, attrs: Attrs) -> None:
    boxes, scores = inputs["BBoxes"], inputs["Scores"]
    for each in (boxes, scores):
        ctx.require_dtype(each, "float32")
    ctx.require(ctx.rank(boxes) == 3 and ctx.rank(scores) in (2, 3), "BBoxes or Scores has a wrong rank")
    ctx.require(ctx.rank(scores) == 3 or "RoisNum" in inputs, "Scores of rank 2 need RoisNum")
    if ctx.implicit_batch:
        raise Unsupported("implicit batch has no shapes that depend on data")
    if ctx.rank(scores) == 3 and boxes.shape[2] in (8, 16, 24, 32):
        raise Unsupported("NMS takes no polygons")
    score_sizes = shape_of(ctx, scores)
    for size, wanted in zip(
        shape_of(ctx, boxes), (score_sizes[0], score_sizes[-1], Extent(ctx, 4)), strict=True
    ):
        size.require_equal(wanted, "Scores must have one score for each box of 4 coordinates")
    if attrs["nms_eta"] < 1 and attrs["nms_threshold"] > 0.5:
        raise Unsupported("NMS has one threshold, which nms_eta cannot lower")
    if not (0 <= attrs["nms_threshold"] <= 1 and abs(attrs["score_threshold"]) < 1e30):
        raise Unsupported("NMS takes an nms_threshold from 0 to 1, and a finite score_threshold")
    if math.prod(ctx.shape_ranges["Scores"][1][-2:]) > 2**24:
        raise Unsupported("a float cannot number more than 2^24 scores")


def _at_most(count: int, k: int) -> int:
    """A k of 0 leaves no candidates, but a layer needs one place."""
    return max(min(count, k) if k >= 0 else count, 1)


def _candidates(ctx: Context, inputs: Inputs, attrs: Attrs, floor: float) -> tuple[Term, Term, Term]:
    """Scores of [images, classes, boxes], a list of boxes, and each score's row of that list.

    Classes and boxes are padded to their largest numbers, since TopK needs a k that always fits.
    """
    scores, highest = Term(ctx, inputs["Scores"]), ctx.shape_ranges["Scores"][1]
    first, second, _ = shape_of(ctx, inputs["BBoxes"])
    stride = numbers(ctx, [second], 3, "int32")
    if len(highest) == 3:
        _, classes, count = (max(each, 1) for each in highest)
        rows = counting(first, highest[0], 0, 3, "int32") * stride + table(ctx, range(count), 2, 3, "int32")
    else:
        count, classes = (max(each, 1) for each in highest)
        rows = table(ctx, range(count), 2, 3, "int32") * stride + table(ctx, range(classes), 1, 3, "int32")
        is_own = membership(ctx, inputs["RoisNum"], first, count).binary("GREATER", 0.5)
        scores = reshape(transpose(scores, 1, 0), 1, second, first)
        scores = reshape(is_own, ctx.sizes(is_own.tensor)[0], 1, first).select(scores, scores.like(floor))
    shape = [shape_of(ctx, scores.tensor)[0], *extents(ctx, (classes, count))]
    scores = Term(ctx, filled(ctx, scores.tensor, shape, {}, floor))
    keeps_any = attrs["nms_top_k"] != 0 and attrs["keep_top_k"] != 0
    is_wanted = [keeps_any and label != attrs["background_label"] for label in range(classes)]
    is_candidate = scores.binary("GREATER", attrs["score_threshold"])
    is_candidate = is_candidate.binary("AND", table(ctx, is_wanted, 1, 3).binary("GREATER", 0.5))
    boxes = _padded(reshape(Term(ctx, inputs["BBoxes"]), first * second, 4), 0, 1, 0)
    rows = rows.binary("MIN", numbers(ctx, [first * second], 3, "int32"))
    rows = Term(ctx, window(ctx, rows.tensor, shape, {}, mode="CLAMP"))
    return is_candidate.select(scores, scores.like(floor)), boxes, rows


def _top(keys: Term, k: int, largest: bool = True) -> tuple[Term, Term]:
    if k > MAX_K:
        raise Unsupported(f"TopK takes no k above {MAX_K}")
    values, places = bare_top_k(keys.ctx, keys.tensor, k, largest)
    return Term(keys.ctx, values), Term(keys.ctx, places)


def _padded(term: Term, axis: int, extra: int, fill: float) -> Term:
    shape = shape_of(term.ctx, term.tensor)
    shape[axis] += extra
    return Term(term.ctx, filled(term.ctx, term.tensor, shape, {}, fill))


def _survivors(boxes: Term, kept: int, attrs: Attrs) -> Term:
    """The first `kept` places that survive, among boxes of [images, classes, best first, 4].

    Each class is a batch item, so that it has the layer's limit to itself. Its list ends with `kept` empty
    boxes, which nothing suppresses, so that it gives just that many rows. Places stand for the scores.
    """
    ctx = boxes.ctx
    batch, classes, taken, _ = shape_of(ctx, boxes.tensor)
    items, (zero, one, two) = batch * classes, extents(ctx, (0, 1, 2))
    low, high = (
        Term(ctx, window(ctx, boxes.tensor, [batch, classes, taken, two], {3: start}))
        for start in (zero, two)
    )
    # The layer would turn round a box that ends before it starts. To Paddle it has no area.
    ends = high.binary("LESS", low).select(low, high if attrs["normalized"] else high + 1)
    corners = reshape(Term(ctx, joined(ctx, [low.tensor, ends.tensor], 3)), items, taken, 4)
    ranks = table(ctx, np.linspace(1, 0.5, taken.size + kept).tolist(), 1, 3).tensor
    layer = ctx.network.add_nms(
        _padded(corners, 1, kept, 0).tensor,
        window(ctx, ranks, [items, taken + kept, one], {}, mode="CLAMP"),
        ctx.constant(kept, "int32"),
    )
    # NVIDIA's plugin suppresses at the threshold itself, which at 0 would be every box.
    layer.set_input(3, ctx.constant(max(attrs["nms_threshold"], 1e-30), "float32"))
    layer.set_input(4, ctx.constant(0.25, "float32"))
    places = window(ctx, layer.get_output(0), [items * kept, one], {1: two}, mode="FILL")
    return reshape(Term(ctx, places), batch, classes, kept)


def _detections(is_found: Term, labels: Term, scores: Term, rows: Term, boxes: Term) -> dict[str, Tensor]:
    """From terms of [images, places], and the list of boxes."""
    ctx = scores.ctx
    columns = [reshape(labels, -1, 1), reshape(scores, -1, 1), take(boxes, reshape(rows, -1))]
    every = Term(ctx, joined(ctx, [each.tensor for each in columns], 1))
    flags = is_found.select(scores.like(1), scores.like(0))
    found = reshape(Term(ctx, ctx.network.add_non_zero(reshape(flags, -1).tensor).get_output(0)), -1)
    return {
        "Out": take(every, found).tensor,
        "Index": take(reshape(rows, -1, 1), found).tensor,
        "NmsRoisNum": reduce(flags, "SUM", 1).cast("int32").tensor,
    }

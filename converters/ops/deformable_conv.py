import numpy as np

from converters.blending import sampled
from converters.context import Context
from converters.extents import Extent, shape_of
from converters.images import require_pair
from converters.indexing import counting, product_of, reshape, table, transpose
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor


@converter("deformable_conv")
def deformable_conv(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Each tap is read at its own place. One matrix product then sums over taps and channels."""
    x, weights, groups, parts = inputs["Input"], inputs["Filter"], attrs["groups"], attrs["deformable_groups"]
    rows, columns = _checked_sizes(ctx, inputs, attrs)
    ctx.needs_fp32 = True
    *batch, _, height, width = shape_of(ctx, x)
    images = batch[0] if batch else Extent(ctx, 1)
    items, points, taps = images * parts, rows * columns, weights[0, 0].size

    # [items, taps, rows, columns, y and x]. The whole part is summed first, which is exact.
    firsts = np.indices(weights.shape[2:]).reshape(2, taps).T * attrs["dilations"] - attrs["paddings"]
    usual = Term(ctx, ctx.constant(firsts.reshape(1, taps, 1, 1, 2), "float32"))
    largest = ctx.shape_ranges["Offset"][1]
    for axis, (size, steps) in enumerate(zip((rows, columns), np.diag(attrs["strides"]), strict=True), 2):
        usual += counting(size, largest[axis], axis, 5) * table(ctx, steps.tolist(), 4, 5)
    moves = transpose(reshape(Term(ctx, inputs["Offset"]), items, taps, 2, rows, columns), 0, 1, 3, 4, 2)

    channels, (most, *others) = weights.shape[1] * groups // parts, ctx.shape_ranges["Input"][1]
    by_part = reshape(Term(ctx, x), items, channels, height, width)
    samples = sampled(by_part, reshape(moves + usual, items, points * taps, 2), [most * parts, *others])
    if "Mask" in inputs:
        samples *= reshape(Term(ctx, inputs["Mask"]), items, 1, points * taps)
    filters = Term(ctx, ctx.constant(weights.reshape(1, groups, -1, weights[0].size), "float32"))
    result = product_of(filters, reshape(samples, images, groups, weights[0].size, points))
    return {"Output": reshape(result, *batch, len(weights), rows, columns).tensor}


def _checked_sizes(ctx: Context, inputs: Inputs, attrs: Attrs) -> list[Extent]:
    """The output's H and W."""
    weights, groups, parts = inputs["Filter"], attrs["groups"], attrs["deformable_groups"]
    for slot in inputs.keys() - {"Filter"}:
        ctx.require_dtype(inputs[slot], "float32")
        ctx.require(ctx.rank(inputs[slot]) == 4, "the inputs must have rank 4")
    ctx.require((weights.ndim, weights.dtype.name) == (4, "float32"), "Filter must be float32 of rank 4")
    ctx.require(len(attrs["paddings"]) == 2, "paddings must be two numbers")
    for name in ("strides", "dilations"):
        require_pair(ctx, name, attrs[name])
    require_pair(ctx, "the groups", (groups, parts))
    ctx.require(not (len(weights) % groups or weights.shape[1] * groups % parts), "the groups do not fit")
    *batch, channels, height, width = shape_of(ctx, inputs["Input"])
    channels.require_equal(weights.shape[1] * groups, "the filters are for other channels")
    sizes = []
    for axis, size in enumerate((height, width)):
        room = size + 2 * attrs["paddings"][axis] - attrs["dilations"][axis] * (weights.shape[2 + axis] - 1)
        room.require_above(0, "the filter does not fit into the image")
        sizes.append((room - 1) // attrs["strides"][axis] + 1)
    for slot, per_tap in (("Offset", 2), ("Mask", 1)):
        wanted = [*batch, Extent(ctx, per_tap * parts * weights[0, 0].size), *sizes]
        for size, each in zip(shape_of(ctx, inputs[slot]) if slot in inputs else [], wanted, strict=False):
            size.require_equal(each, f"{slot} does not fit the taps and the output")
    return sizes

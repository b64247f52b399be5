from converters.blending import sampled
from converters.context import Context
from converters.extents import product, shape_of
from converters.indexing import numbers, reshape, table, take
from converters.registry import Attrs, Inputs, converter
from converters.terms import Term
from converters.versions import Tensor

_MODES = {"bilinear": "LINEAR", "nearest": "NEAREST"}
_PADDINGS = {"zeros": "FILL", "border": "CLAMP", "reflection": "REFLECT"}


@converter("grid_sampler")
def grid_sampler(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, grid = inputs["X"], inputs["Grid"]
    for each in (x, grid):
        ctx.require_dtype(each, "float32")
    ctx.require(ctx.rank(x) == ctx.rank(grid) in (4, 5), "X and Grid must both have rank 4, or 5")
    ctx.require(attrs["mode"] in _MODES, f"unknown mode {attrs['mode']!r}")
    ctx.require(attrs["padding_mode"] in _PADDINGS, f"unknown padding_mode {attrs['padding_mode']!r}")
    grid_sizes = shape_of(ctx, grid)
    grid_sizes[-1].require_equal(ctx.rank(x) - 2, "a point must have one coordinate for each axis")
    if not ctx.implicit_batch:
        grid_sizes[0].require_equal(shape_of(ctx, x)[0], "each image must have its grid")
    ctx.needs_fp32 = True  # In fp16 a position is off by whole pixels of a large image.
    if ctx.implicit_batch or ctx.rank(x) == 5:  # TensorRT 8's GridSample has neither.
        return {"Output": _gathered(Term(ctx, x), Term(ctx, grid), attrs).tensor}
    padding = _PADDINGS[attrs["padding_mode"]]
    if (attrs["mode"], padding, attrs["align_corners"]) == ("nearest", "REFLECT", False):
        # The layer rounds before it reflects, which sends a tie to the other pixel.
        grid, padding = _reflected(Term(ctx, grid)).tensor, "CLAMP"
    layer = ctx.network.add_grid_sample(x, grid)
    layer.interpolation_mode = getattr(ctx.trt.InterpolationMode, _MODES[attrs["mode"]])
    layer.sample_mode = getattr(ctx.trt.SampleMode, padding)
    layer.align_corners = attrs["align_corners"]
    return {"Output": layer.get_output(0)}


def _reflected(grid: Term) -> Term:
    return abs(grid + 1 - ((grid + 1) * 0.25).unary("ROUND") * 4) - 1


def _gathered(x: Term, grid: Term, attrs: Attrs) -> Term:
    ctx, hidden = x.ctx, int(x.ctx.implicit_batch)
    if hidden:
        x = reshape(x, 1, *x.tensor.shape)
    images, channels, *sizes = shape_of(ctx, x.tensor)
    points = shape_of(ctx, grid.tensor)[1 - hidden : -1]
    grid = reshape(grid, images, product(ctx, points), len(sizes))
    grid = take(grid, table(ctx, range(len(sizes))[::-1], 0, 1, "int32"), 2)
    if attrs["padding_mode"] == "reflection":
        grid = _reflected(grid)
    lasts = numbers(ctx, [size - 1 for size in sizes], 3)
    positions = (grid * (lasts if attrs["align_corners"] else lasts + 1) + lasts) * 0.5
    if attrs["padding_mode"] != "zeros":
        positions = positions.clamp(0, lasts)
    found = sampled(x, positions, ctx.shape_ranges["X"][1], nearest=attrs["mode"] == "nearest")
    return reshape(found, *[images, channels, *points][hidden:])

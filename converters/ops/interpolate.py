from dataclasses import replace

import numpy as np

from converters.context import Context
from converters.extents import product, shape_of
from converters.images import channels_first, require_images
from converters.registry import Attrs, Inputs, converter
from converters.sampling import Axis, axes_of
from converters.terms import FLOATS, NUMBERS, Term, widened
from converters.versions import Tensor
from reference.dtypes import Array
from reference.errors import Unsupported

_OTHER_METHODS = {3: ("linear",), 4: ("bicubic",), 5: ("trilinear", "nearest")}


@converter("nearest_interp_v2")
@converter("bilinear_interp_v2")
def interpolate(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, method, layout = inputs["X"], attrs["interp_method"], attrs["data_layout"]
    dtype = ctx.require_dtype(x, *NUMBERS)
    ctx.require(dtype in FLOATS or method != "bilinear", f"bilinear takes no {dtype}")
    if method in _OTHER_METHODS.get(ctx.rank(x), ()):
        raise Unsupported(f"this converter has no {method} for {dtype} of rank {ctx.rank(x)}")
    ctx.require(method in ("nearest", "bilinear"), f"unknown interp_method {method!r}")
    require_images(ctx, x, layout)
    return _interpolated(ctx, inputs, attrs)


@converter("linear_interp_v2")
def linear_interp_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, method, layout = inputs["X"], attrs["interp_method"], attrs["data_layout"]
    ctx.require_dtype(x, *FLOATS)
    if ctx.rank(x) in (4, 5) and method != "linear":
        raise Unsupported(f"this converter has no {method}")
    ctx.require((ctx.rank(x), method) == (3, "linear"), f"{method} does not resize rank {ctx.rank(x)}")
    ctx.require(layout in ("NCHW", "NHWC", "AnyLayout"), f"unknown layout {layout!r}")
    ctx.require(attrs["align_mode"] in (0, 1), "align_mode must be 0 or 1")
    return _interpolated(ctx, inputs, attrs)


def _interpolated(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, method, layout = inputs["X"], attrs["interp_method"], attrs["data_layout"]
    height = ctx.axis(1 if layout == "NHWC" else 2, x)
    axes = axes_of(ctx, inputs, attrs, shape_of(ctx, x)[height : height + ctx.rank(x) - 2])
    spans_the_input = all(axis.spans_the_input for axis in axes)
    # Paddle copies an image that keeps its size, whatever step the scale would set.
    if all(list(axis.news[old]) == [old] for axis in axes for old in axis.olds):
        return {"Out": x}
    if not spans_the_input and all(any(old in axis.news[old] for old in axis.olds) for axis in axes):
        is_copy = product(ctx, [(axis.new - axis.old).is_zero() for axis in axes])
        axes = [replace(axis, is_copy=is_copy) for axis in axes]
    if method == "nearest":
        return {"Out": _nearest(ctx, x, axes, height)}
    half_pixel = attrs["align_mode"] == 0 and not attrs["align_corners"]
    layers = _resized if spans_the_input else _blended
    return {"Out": channels_first(ctx, x, layout, lambda images: layers(ctx, images, axes, half_pixel))}


def _nearest(ctx: Context, x: Tensor, axes: list[Axis], height: int) -> Tensor:
    """Resize does not say how it rounds a sample on a border, so Gather picks Paddle's pixels."""
    offset = 0.5 if axes[0].align_corners else 0

    def pixels(old: int, step: np.float32, numbers: Array) -> Array:
        return np.minimum((step * numbers).astype(np.float64) + offset, old - 1)

    for place, axis in enumerate(axes, height):
        x = ctx.network.add_gather(x, axis.samples(pixels, "int32"), place).get_output(0)
    return x


def _resized(ctx: Context, x: Tensor, axes: list[Axis], half_pixel: bool) -> Tensor:
    layer, sizes = ctx.network.add_resize(x), ctx.sizes(x)[: -len(axes)] + [axis.new.size for axis in axes]
    if all(isinstance(size, int) for size in sizes):
        layer.shape = sizes
    else:
        layer.set_input(1, ctx.pack(sizes))
    layer.resize_mode = ctx.trt.InterpolationMode.LINEAR
    kind = "ALIGN_CORNERS" if axes[0].align_corners else "HALF_PIXEL" if half_pixel else "ASYMMETRIC"
    layer.coordinate_transformation = getattr(ctx.trt.ResizeCoordinateTransformation, kind)
    layer.selector_for_single_pixel = ctx.trt.ResizeSelector.UPPER
    if half_pixel and not axes[0].starts_if_lone:
        layer.selector_for_single_pixel = ctx.trt.ResizeSelector.FORMULA
    return layer.get_output(0)


def _blended(ctx: Context, x: Tensor, axes: list[Axis], half_pixel: bool) -> Tensor:
    """Resize always takes its step from the two sizes. For any other, gather the neighbours and blend."""
    offset = 0.5 if half_pixel else 0

    def positions(old: int, step: np.float32, numbers: Array) -> Array:
        return np.asarray(np.clip(step * (numbers.astype(np.float64) + offset) - offset, 0, old - 1))

    def formula(images: Term) -> Term:
        for place, axis in enumerate(axes, len(x.shape) - len(axes)):
            indices = (
                axis.samples(lambda *row: np.floor(positions(*row)), "int32"),
                axis.samples(lambda *row: np.ceil(positions(*row)), "int32"),
            )
            low, high = (
                Term(ctx, ctx.network.add_gather(images.tensor, each, place).get_output(0))
                for each in indices
            )
            shape = [axis.new.size if each == place else 1 for each in range(len(x.shape))]
            weights = axis.samples(lambda *row: positions(*row) % 1, "float32")
            images = low + (high - low) * Term(ctx, ctx.reshape(weights, shape))
        return images

    return widened(formula, Term(ctx, x)).tensor

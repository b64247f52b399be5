from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from converters.context import Context
from converters.extents import Extent
from converters.images import (
    Pads,
    channels_first,
    pads_for,
    require_images,
    require_pair,
    spatial_sizes,
    with_channels,
    zero_padded,
)
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor
from reference.dtypes import Array

Layers = Callable[[Context, Tensor, Array, Attrs, Pads], Tensor]


@converter("conv2d")
@converter("depthwise_conv2d")
def conv2d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["Input"], attrs["data_format"])
    return converted(ctx, inputs, attrs, convolution)


@converter("conv2d_transpose")
@converter("depthwise_conv2d_transpose")
def conv2d_transpose(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["Input"], attrs["data_format"])
    return converted(ctx, inputs, attrs, deconvolution)


def converted(ctx: Context, inputs: Inputs, attrs: Attrs, layers: Layers) -> dict[str, Tensor]:
    x, filters, algorithm = inputs["Input"], inputs["Filter"], attrs["padding_algorithm"]
    rank = ctx.rank(x)
    ctx.require(filters.ndim == rank and filters.size > 0, f"Filter must have rank {rank} and not be empty")
    ctx.require_dtype(x, filters.dtype.name)
    ctx.require(attrs["groups"] > 0 and len(filters) % attrs["groups"] == 0, "groups must divide Filter")
    for name in ("strides", "dilations"):
        require_pair(ctx, name, attrs[name], rank - 2)
    if algorithm == "SAME":
        attrs = {**attrs, "dilations": [1] * (rank - 2)}

    def on_nchw(x: Tensor) -> Tensor:
        sizes = spatial_sizes(ctx, x)
        pads = pads_for(ctx, attrs["paddings"], algorithm, sizes, filters.shape[2:], attrs["strides"])
        return layers(ctx, x, filters, attrs, pads)

    return {"Output": channels_first(ctx, x, attrs["data_format"], on_nchw)}


def convolution(ctx: Context, x: Tensor, filters: Array, attrs: Attrs, pads: Pads) -> Tensor:
    for size, span, (before, after) in zip(spatial_sizes(ctx, x), _spans(filters, attrs), pads, strict=True):
        (before + size + after).require_above(span - 1, "the filter must fit into the padded image")
    known = _known(pads)
    if not known:
        x = zero_padded(ctx, x, pads)
    x = with_channels(ctx, x, filters.shape[1] * attrs["groups"])
    layer = _layer(ctx, ctx.network.add_convolution_nd, x, len(filters), filters, attrs)
    if known:
        layer.pre_padding, layer.post_padding = known
    return layer.get_output(0)


def deconvolution(ctx: Context, x: Tensor, filters: Array, attrs: Attrs, pads: Pads) -> Tensor:
    wanted, extras, axes = attrs["output_size"], attrs["output_padding"], len(pads)
    ctx.require(
        {len(wanted), len(extras)} <= {0, axes}, f"output_size and output_padding take {axes} numbers"
    )
    crops: Pads = []
    for axis, size in enumerate(spatial_sizes(ctx, x)):
        stride, (before, after) = attrs["strides"][axis], pads[axis]
        plain = (size - 1) * stride + _spans(filters, attrs)[axis] - before - after
        extra = -plain + wanted[axis] if wanted else Extent(ctx, extras[axis] if extras else 0)
        extra.require_above(-1, "the output cannot shrink")
        Extent(ctx, stride).require_above(extra, "the output must grow by less than the stride")
        (plain + extra).require_above(0, "the paddings crop the whole output")
        crops.append((before, after - extra))

    x = with_channels(ctx, x, len(filters))
    if max(attrs["strides"]) > 1 and max(attrs["dilations"]) > 1:
        # TensorRT-RTX builds no Deconvolution with both, so a first one only spreads the pixels out.
        ones = np.ones((len(filters), 1, *[1] * axes), filters.dtype)
        spreading = {**attrs, "dilations": [1] * axes, "groups": len(ones)}
        x = _layer(ctx, ctx.network.add_deconvolution_nd, x, len(ones), ones, spreading).get_output(0)
        attrs = {**attrs, "strides": [1] * axes}
    layer = _layer(
        ctx, ctx.network.add_deconvolution_nd, x, filters.shape[1] * attrs["groups"], filters, attrs
    )
    if not (known := _known(crops)) or (axes != 2 and min(known[1]) < 0):
        return zero_padded(ctx, layer.get_output(0), [(-before, -after) for before, after in crops])
    if min(known[1]) < 0:  # The layer only crops. Beyond the filters' reach the output is zero.
        top_left, bottom_right = ([-crop for crop in side] for side in known)
        return ctx.network.add_padding_nd(layer.get_output(0), top_left, bottom_right).get_output(0)
    layer.pre_padding, layer.post_padding = known
    return layer.get_output(0)


def _layer(ctx: Context, add: Callable[..., Any], x: Tensor, maps: int, filters: Array, attrs: Attrs) -> Any:
    dtype = ctx.dtype(x)
    layer = add(
        x, maps, filters.shape[2:], ctx.weights(filters, dtype), ctx.trt.Weights(ctx.data_type(dtype))
    )
    layer.stride_nd = list(attrs["strides"])
    layer.dilation_nd = list(attrs["dilations"])
    layer.num_groups = attrs["groups"]
    return layer


def _spans(filters: Array, attrs: Attrs) -> list[int]:
    return [step * (taps - 1) + 1 for step, taps in zip(attrs["dilations"], filters.shape[2:], strict=True)]


def _known(pads: Pads) -> list[Sequence[int]]:
    """The pads before and the pads after, or nothing if only a run can tell them."""
    sides = [[each.size for each in side] for side in zip(*pads, strict=True)]
    return list(sides) if all(isinstance(each, int) for side in sides for each in side) else []

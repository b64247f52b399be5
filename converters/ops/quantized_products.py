"""Quantize and Dequantize layers next to the product, where TensorRT fuses them into an INT8 or FP8 kernel.

Where it has no such kernel, the same numbers are computed in floats.
"""

from collections.abc import Callable, Sequence

import numpy as np

from converters.context import Context
from converters.extents import shape_of
from converters.images import channels_first, require_images, with_channels
from converters.quantizing import Quantizer
from converters.registry import Attrs, Inputs, built_in_converter, converter
from converters.versions import Tensor
from reference.dtypes import Array

Product = Callable[[Tensor, Tensor | Array], Tensor]


@converter("quantized_conv2d")
@converter("quantized_depthwise_conv2d")
def quantized_conv2d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, filters, groups, pads = inputs["Input"], inputs["Filter"], attrs["groups"], attrs["paddings"]
    require_images(ctx, x, attrs["data_format"])
    ctx.require(filters.ndim == 4 and filters.size > 0, "Filter must have rank 4 and not be empty")
    ctx.require(groups > 0 and len(filters) % groups == 0, "groups must divide Filter")
    for name in ("strides", "dilations"):
        ctx.require(len(attrs[name]) == 2 and min(attrs[name]) > 0, f"{name} must be two positive numbers")
    ctx.require(len(pads) in (2, 4) and min(pads) >= 0, "paddings must be 2 or 4 numbers, none negative")
    before, after = (pads, pads) if len(pads) == 2 else (pads[::2], pads[1::2])

    def convolution(x: Tensor, kernel: Tensor | Array) -> Tensor:
        is_given = isinstance(kernel, np.ndarray)
        weights, bias = (ctx.weights(each, "float32") for each in (kernel if is_given else [], []))
        layer = ctx.network.add_convolution_nd(x, len(filters), filters.shape[2:], weights, bias)
        layer.stride_nd, layer.dilation_nd = list(attrs["strides"]), list(attrs["dilations"])
        layer.pre_padding, layer.post_padding, layer.num_groups = list(before), list(after), groups
        if not is_given:
            layer.set_input(1, kernel)
        return layer.get_output(0)

    def on_nchw(x: Tensor) -> Tensor:
        for axis, size in enumerate(shape_of(ctx, x)[-2:]):
            reach = attrs["dilations"][axis] * (filters.shape[2 + axis] - 1)
            (size + before[axis] + after[axis]).require_above(
                reach, "the filter must fit into the padded image"
            )
        # NVIDIA asks for a multiple of 4 channels in each INT8 group. Depthwise kernels are apart.
        widths = filters.shape[1], len(filters) // groups
        has_kernel = groups == 1 or widths == (1, 1) or not any(each % 4 for each in widths)
        scales = [inputs.get(slot) for slot in ("InputScale", "FilterScale", "OutputScale")]
        images = with_channels(ctx, x, filters.shape[1] * groups)
        return _quantized(ctx, convolution, images, filters, scales, attrs, axis=0, has_kernel=has_kernel)

    return {"Output": channels_first(ctx, x, attrs["data_format"], on_nchw)}


@converter("quantized_matmul")
def quantized_matmul(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Y is a NumPy array where the model holds it as a parameter."""
    x, y, scales = inputs["X"], inputs["Y"], [inputs.get(slot) for slot in ("XScale", "YScale", "OutScale")]
    is_parameter, is_per_column = isinstance(y, np.ndarray), inputs["YScale"].size > 1
    y_rank, axis = y.ndim if is_parameter else ctx.rank(y), 0 if attrs["trans_y"] else 1
    ctx.require(min(ctx.rank(x), y_rank) > 1, "X and Y must hold matrices")
    ctx.require(y_rank == 2 or not is_per_column, "Y must be one matrix if each column has a scale")
    if is_per_column and not is_parameter:
        ctx.require_visible(axis := ctx.axis(axis, y))

    def product(x: Tensor, y: Tensor | Array) -> Tensor:
        operands, transposes = {"X": x, "Y": y}, {"trans_x": False, "trans_y": attrs["trans_y"]}
        return built_in_converter("matmul_v2")(ctx, operands, transposes)["Out"]

    # Only weights may have a scale for each channel.
    has_kernel = is_parameter or not is_per_column
    return {"Out": _quantized(ctx, product, x, y, scales, attrs, axis=axis, has_kernel=has_kernel)}


def _quantized(
    ctx: Context,
    product: Product,
    x: Tensor,
    y: Tensor | Array,
    scales: Sequence[Array | None],
    attrs: Attrs,
    *,
    axis: int,
    has_kernel: bool,
) -> Tensor:
    """`scales` are those of x, y and the output, and `axis` has y's output channels."""
    dtype, is_parameter = ctx.require_dtype(x, "float32", "float16"), isinstance(y, np.ndarray)
    given = [each.ravel() for each in scales if each is not None]
    ctx.require_dtype(x, y.dtype.name if is_parameter else ctx.dtype(y))
    ctx.require(all(each.dtype == dtype and each.size for each in given), f"each scale must hold a {dtype}")
    ctx.require(attrs["round_type"] in (0, 1), "round_type must be 0 or 1")
    if (count := given[1].size) > 1:
        channels = y.shape[axis] if is_parameter else ctx.sizes(y)[axis]
        ctx.require(ctx.compute("EQUAL", channels, count), f"the scales are for {count} channels")
    first, second, *last = (
        Quantizer(
            ctx,
            each if place == 1 else each[:1],
            axis * (place == 1),
            attrs["qmax"],
            attrs["round_type"] == 1,
        )
        for place, each in enumerate(given)
    )
    of_tensors = [first, *last] if is_parameter else [first, second, *last]
    has_steps = all(each.scale.all() for each in of_tensors)
    fusible = has_kernel and first.has_type and has_steps and not ctx.implicit_batch
    ctx.needs_fp32 |= not fusible
    left = first.snapped(ctx.cast(x, "float32"), fusible)
    right = (
        second.snapped_weights(y, fusible)
        if is_parameter
        else second.snapped(ctx.cast(y, "float32"), fusible)
    )
    result = product(left, right)
    return ctx.cast(last[0].snapped(result, fusible) if last else result, dtype)

"""Probes of windows that slide over three axes, and of normalisation in groups."""

from conformance import Unsupported
from tests.conformance.backends.layer_probes import counting, firsts, probe
from tests.conformance.backends.probes_layers import filters, with_fields

VOLUME = counting(1, 2, 3, 4, 4) % 7 - 3
UNEVEN = {"pre_padding": (1, 0, 1), "post_padding": (0, 2, 1), "stride_nd": (2, 1, 3)}


def filter_layers(ctx, add, x):
    def layer(groups=1, **fields):
        bias = ctx.weights([0.5, 1.5], "float32")  # No output is zero, whose sign could differ.
        weights = filters(ctx, 4 // groups, 2, 3, 2)
        return with_fields(add(x, 2, (2, 3, 2), weights, bias), num_groups=groups, **fields)

    return firsts(
        padded=layer(**UNEVEN),
        dilated=layer(dilation_nd=(2, 1, 3)),
        grouped=layer(groups=2, padding_nd=(1, 1, 0)),
        same=layer(stride_nd=(2, 2, 2), padding_mode=ctx.trt.PaddingMode.SAME_UPPER),
    )


@probe("convolution_3d", VOLUME)
def convolution_3d(ctx, inputs):
    return filter_layers(ctx, ctx.network.add_convolution_nd, inputs["X"])


@probe("deconvolution_3d", VOLUME)
def deconvolution_3d(ctx, inputs):
    return filter_layers(ctx, ctx.network.add_deconvolution_nd, inputs["X"])


@probe("pooling_3d", -1 - counting(1, 2, 3, 4, 4), ulps=2)
def pooling_3d(ctx, inputs):
    def layer(kind, **fields):
        pooling = ctx.network.add_pooling_nd(inputs["X"], getattr(ctx.trt.PoolingType, kind), (2, 3, 2))
        return with_fields(pooling, **fields)

    return firsts(
        max=layer("MAX", **UNEVEN),
        average=layer("AVERAGE", **UNEVEN),
        same=layer("AVERAGE", stride_nd=(2, 2, 2), padding_mode=ctx.trt.PaddingMode.SAME_UPPER),
        counted=layer("AVERAGE", padding_nd=(1, 1, 0), average_count_excludes_padding=False),
    )


@probe("normalization_in_groups", counting(1, 4, 2, 2) ** 2, ulps=64)
def normalization_in_groups(ctx, inputs):
    """The biases keep each result far from zero."""
    if not hasattr(ctx.network, "add_normalization"):
        raise Unsupported("the Normalization layer came with TensorRT 8.6")

    def layer(groups):
        scale, bias = (ctx.constant(counting(1, groups, 1, 1) + each, "float32") for each in (1, 20))
        return with_fields(ctx.network.add_normalization(inputs["X"], scale, bias, 0b1100), num_groups=groups)

    return firsts(one=layer(1), two=layer(2), four=layer(4))

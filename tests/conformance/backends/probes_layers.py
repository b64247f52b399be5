"""Probes of the layers that sum and sample. Their sums are small whole numbers, so every order is exact."""

import numpy as np

from tests.conformance.backends.layer_probes import INF, NAN, counting, f32, firsts, probe

IMAGE = counting(1, 4, 5, 6) % 7 - 3


def filters(ctx, *shape):
    return ctx.weights(counting(*shape) % 5 - 2, "float32")


def with_fields(layer, **fields):
    for name, value in fields.items():
        setattr(layer, name, value)
    return layer


@probe("matrix_multiply", {"X": counting(2, 3, 3), "Y": counting(1, 3, 3) - 4, "V": counting(2, 3)})
def matrix_multiply(ctx, inputs):
    x, y, vectors = inputs.values()
    kinds, multiply = ctx.trt.MatrixOperation, ctx.network.add_matrix_multiply
    return firsts(
        plain=multiply(x, kinds.NONE, y, kinds.NONE),
        left=multiply(x, kinds.TRANSPOSE, y, kinds.NONE),
        right=multiply(x, kinds.NONE, y, kinds.TRANSPOSE),
        row=multiply(vectors, kinds.VECTOR, y, kinds.NONE),
        column=multiply(x, kinds.NONE, vectors, kinds.VECTOR),
    )


@probe(
    "softmax_axes",
    f32([1, 2, 4], [0, -INF, 3]),
    f32([INF, 1, 2], [-INF] * 3),
    f32([NAN, 1, 2], [900, 901, 0]),
    ulps=16,
)
def softmax(ctx, inputs):
    return firsts(
        **{
            f"axis_{axis}": with_fields(ctx.network.add_softmax(inputs["X"]), axes=1 << axis)
            for axis in (0, 1)
        }
    )


def filter_layers(ctx, add, x):
    def layer(groups=1, **fields):
        bias = ctx.weights(counting(6) + 0.5, "float32")  # No output is zero, whose sign could differ.
        return with_fields(
            add(x, 6, (3, 2), filters(ctx, 24 // groups, 3, 2), bias), num_groups=groups, **fields
        )

    return layer, {
        "padded": layer(pre_padding=(1, 0), post_padding=(2, 1), stride_nd=(2, 3)),
        "dilated": layer(dilation_nd=(2, 3)),
        "grouped": layer(groups=2, padding_nd=(1, 1)),
    }


@probe("convolution", IMAGE)
def convolution(ctx, inputs):
    layer, layers = filter_layers(ctx, ctx.network.add_convolution_nd, inputs["X"])
    modes = ("EXPLICIT_ROUND_UP", "SAME_UPPER", "SAME_LOWER")
    layers |= {
        each: layer(stride_nd=(3, 1), padding_mode=getattr(ctx.trt.PaddingMode, each)) for each in modes
    }
    return firsts(**layers)


@probe("deconvolution", IMAGE)
def deconvolution(ctx, inputs):
    return firsts(**filter_layers(ctx, ctx.network.add_deconvolution_nd, inputs["X"])[1])


def pooled(ctx, x, kind, mode="EXPLICIT_ROUND_DOWN", **fields):
    layer = ctx.network.add_pooling_nd(x, getattr(ctx.trt.PoolingType, kind), (3, 3))
    return with_fields(layer, stride_nd=(2, 2), padding_mode=getattr(ctx.trt.PaddingMode, mode), **fields)


@probe("pooling", -counting(1, 2, 5, 6), ulps=2)
def pooling(ctx, inputs):
    x, uneven = inputs["X"], {"pre_padding": (1, 0), "post_padding": (2, 1)}
    return firsts(
        max=pooled(ctx, x, "MAX", **uneven),
        max_up=pooled(ctx, x, "MAX", "EXPLICIT_ROUND_UP"),
        average=pooled(ctx, x, "AVERAGE", **uneven),
        average_same=pooled(ctx, x, "AVERAGE", "SAME_UPPER"),
        counted=pooled(ctx, x, "AVERAGE", padding_nd=(1, 1), average_count_excludes_padding=False),
    )


@probe("pooling_counted_up", counting(1, 2, 5, 6), ulps=2)
def pooling_counted_up(ctx, inputs):
    fields = {"padding_nd": (1, 1), "average_count_excludes_padding": False}
    return firsts(Out=pooled(ctx, inputs["X"], "AVERAGE", "EXPLICIT_ROUND_UP", **fields))


@probe(
    "pooling_special", np.tile(f32([NAN, 1, 2], [2, 1, NAN], [1e-40] * 3, [-INF] * 3)[None, :, None], (3, 1))
)
def pooling_special(ctx, inputs):
    return firsts(Out=pooled(ctx, inputs["X"], "MAX"))


@probe("resize", counting(1, 2, 5, 3) ** 2, ulps=8)
def resize(ctx, inputs):
    trt = ctx.trt

    def layer(mode, transformation, shape=(1, 2, 4, 8), **fields):
        return with_fields(
            ctx.network.add_resize(inputs["X"]),
            shape=shape,
            resize_mode=getattr(trt.InterpolationMode, mode),
            coordinate_transformation=getattr(trt.ResizeCoordinateTransformation, transformation),
            **fields,
        )

    layers = {each: layer("LINEAR", each) for each in ("ALIGN_CORNERS", "ASYMMETRIC", "HALF_PIXEL")}
    for name, rounding in trt.ResizeRoundMode.__members__.items():
        layers[name] = layer("NEAREST", "ASYMMETRIC", nearest_rounding=rounding)
    for name, selector in trt.ResizeSelector.__members__.items():
        layers[name] = layer("LINEAR", "HALF_PIXEL", (1, 2, 1, 6), selector_for_single_pixel=selector)
    return firsts(**layers)

"""Probes of the layers and settings that only Paddle's converters and the ONNX parser use."""

import numpy as np

from conformance import Unsupported
from tests.conformance.backends.layer_probes import INF, NAN, counting, f32, firsts, i32, probe
from tests.conformance.backends.probes_layers import IMAGE, filter_layers, filters, with_fields


@probe("hard_sigmoid", f32([-INF, -4, -1, 0, 0.5, 4, INF, NAN]), ulps=1)
def hard_sigmoid(ctx, inputs):
    layer = ctx.network.add_activation(inputs["X"], ctx.trt.ActivationType.HARD_SIGMOID)
    return firsts(Out=with_fields(layer, alpha=0.25, beta=0.5))


@probe("normalization", (counting(2, 3, 4) ** 2) % 11, ulps=16)
def normalization(ctx, inputs):
    if not hasattr(ctx.network, "add_normalization"):
        raise Unsupported("it came with 8.6")

    def layer(shape, axes):
        scale, bias = (ctx.constant(counting(*shape) + each, "float32") for each in (0, 50))
        return with_fields(ctx.network.add_normalization(inputs["X"], scale, bias, axes), epsilon=0.5)

    return firsts(last=layer((1, 1, 4), 0b100), two=layer((1, 3, 4), 0b110))


@probe("loop", counting(3, 4), counting(3, 1), shapes={"X": [(3, 1), (3, 4), (3, 4)]})
def loop(ctx, inputs):
    trt, x = ctx.trt, inputs["X"]
    count = ctx.reshape(ctx.cast(ctx.sizes(x)[1], "int32"), [])

    def sums(reverse, kind):
        loop = ctx.network.add_loop()
        loop.add_trip_limit(count, trt.TripLimit.COUNT)
        running = loop.add_recurrence(ctx.constant([0.5] * 3, "float32"))
        column = loop.add_iterator(x, 1, reverse).get_output(0)
        running.set_input(1, total := ctx.elementwise("SUM", running.get_output(0), column))
        output = loop.add_loop_output(total, getattr(trt.LoopOutput, kind), 1)
        output.set_input(1, count)
        return output

    return firsts(forward=sums(False, "CONCATENATE"), back=sums(True, "REVERSE"))


@probe("resize_by_scales", counting(1, 1, 5, 7) ** 2, ulps=64)
def resize_by_scales(ctx, inputs):
    def layer(mode, transformation):
        return with_fields(
            ctx.network.add_resize(inputs["X"]),
            scales=[1, 1, 1.7, 0.65],
            resize_mode=getattr(ctx.trt.InterpolationMode, mode),
            coordinate_transformation=getattr(ctx.trt.ResizeCoordinateTransformation, transformation),
        )

    layers = {each: layer("LINEAR", each) for each in ("ALIGN_CORNERS", "ASYMMETRIC", "HALF_PIXEL")}
    return firsts(nearest=layer("NEAREST", "ASYMMETRIC"), **layers)


@probe("scale_to_the_power_of_one", counting(1, 2, 2, 2) - 4.5, ulps=2)
def scale_to_the_power_of_one(ctx, inputs):
    weights = (ctx.weights(each, "float32") for each in ([1, -2], [2, 4], np.ones(2)))
    return firsts(Out=ctx.network.add_scale(inputs["X"], ctx.trt.ScaleMode.CHANNEL, *weights))


@probe("reduce_int32_mean", i32([1, 2, 4, 4], [-1, -2, -4, -4], [1, 2, 3, 4], [1, 1, 1, 2]))
def reduce_int32_mean(ctx, inputs):
    return firsts(Out=ctx.network.add_reduce(inputs["X"], ctx.trt.ReduceOperation.AVG, 1 << 1, False))


@probe("same_with_gaps", IMAGE)
def same_with_gaps(ctx, inputs):
    """With a stride above the window, NVIDIA's formula for the padding is negative."""
    x, mode = inputs["X"], ctx.trt.PaddingMode.SAME_UPPER
    layers = {
        "convolution": ctx.network.add_convolution_nd(
            x, 2, (1, 1), filters(ctx, 2, 4), ctx.weights([0.5] * 2, "float32")
        ),
        "pooling": ctx.network.add_pooling_nd(x, ctx.trt.PoolingType.MAX, (1, 1)),
    }
    return firsts(
        **{name: with_fields(each, stride_nd=(5, 3), padding_mode=mode) for name, each in layers.items()}
    )


@probe("deconvolution_same", IMAGE)
def deconvolution_same(ctx, inputs):
    layer, _ = filter_layers(ctx, ctx.network.add_deconvolution_nd, inputs["X"])
    mode = ctx.trt.PaddingMode.SAME_UPPER
    return firsts(dense=layer(padding_mode=mode), strided=layer(stride_nd=(2, 2), padding_mode=mode))

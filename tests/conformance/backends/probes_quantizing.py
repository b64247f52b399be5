"""Quantize, Dequantize and the products that TensorRT fuses them with."""

from tests.conformance.backends.layer_probes import INF, counting, f32, probe

TIES = f32(
    0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 126.5, 127.5, -127.5, -128.5, 300, -300, INF, -INF, 0.49999997, 1e-40
)


def snapped(ctx, x, steps, axis=0):
    return ctx.quantize_dequantize(x, ctx.constant(steps, "float32"), axis)


@probe("quantize_ties", TIES.reshape(1, 4, 2, 2) / 4)
@probe("quantize_a_matrix", TIES.reshape(4, 4) / 4)
def quantize_ties(ctx, inputs):
    return {"Out": snapped(ctx, inputs["X"], 0.25)}


def operands(ctx, inputs, shape, axis):
    """The weights have ties and saturate, and the steps are powers of 2, so that any kernel is exact."""
    steps = [2.0 ** -(channel % 3) for channel in range(shape[axis])]
    weights = ctx.constant((counting(*shape) * 37 % 301 - 150) / 2, "float32")
    return snapped(ctx, inputs["X"], 0.25), snapped(ctx, weights, steps, axis)


@probe("quantized_convolution", (counting(1, 4, 3, 3) * 91 % 601 - 300) / 8)
def quantized_convolution(ctx, inputs):
    x, kernel = operands(ctx, inputs, (4, 4, 2, 2), axis=0)
    layer = ctx.network.add_convolution_nd(
        x, 4, (2, 2), ctx.weights([], "float32"), ctx.weights([], "float32")
    )
    layer.set_input(1, kernel)
    return {"Out": snapped(ctx, layer.get_output(0), 64.0)}


@probe("quantized_matrix_multiply", (counting(3, 8) * 91 % 601 - 300) / 8)
def quantized_matrix_multiply(ctx, inputs):
    x, y = operands(ctx, inputs, (8, 4), axis=1)
    plain = ctx.trt.MatrixOperation.NONE
    return {"Out": ctx.network.add_matrix_multiply(x, plain, y, plain).get_output(0)}

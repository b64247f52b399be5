"""The known faults of both routes in quantisation."""

from conformance.routes.faults import REFUSAL, VALUES, Fault, Seen

_GRAPHS = "quantized_conv2d quantized_depthwise_conv2d quantized_matmul"


def _is_fp8(c: Seen) -> bool:
    return c.a.qmax in (448, 57344)


PADDLE2ONNX = [
    Fault(
        "refused",
        "No INT8 model exports",
        f"quantize_linear dequantize_linear {_GRAPHS}",
        lambda c: not _is_fp8(c),
        "Only support e4m3 or e5m2",
        "The mappers of quantize_linear and dequantize_linear assert that qmax is one of FP8's.",
    ),
    Fault(
        "refused",
        "NHWC aborts in a quantised convolution too",
        "quantized_conv2d quantized_depthwise_conv2d",
        lambda c: c.a.data_format == "NHWC",
        "NHWC",
        "The export says that it has no such form.",
        "Use NCHW.",
    ),
    Fault(
        "refused",
        "dequantize_linear of FP8 gives a file that does not build",
        f"dequantize_linear {_GRAPHS}",
        _is_fp8,
        REFUSAL,
        "Its FP8 inputs come from a Cast, which TensorRT refuses. Its step is 4 times too large, too.",
    ),
    Fault(
        "wrong",
        "quantize_linear to FP8 rounds to 8-bit integers",
        "quantize_linear",
        lambda c: c.a.qmax == 448,
        f"{VALUES}|has datatype FP8",
        "The zero point gives the output's type, and constant folding turns it from FP8 into uint8. "
        "With ONNX Runtime 1.20 or 1.23 it stays a Cast, which TensorRT refuses.",
    ),
    Fault(
        "refused",
        "quantize_linear to FP8 is refused for a scale of 0, a 0-D input or e5m2",
        "quantize_linear",
        _is_fp8,
        "must all be positive|mask_dimensions|Unsupported data type",
        "It becomes a QuantizeLinear as it is. TensorRT needs positive scales, and has no e5m2.",
    ),
]

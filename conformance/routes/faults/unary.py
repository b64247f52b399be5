"""The known faults of both routes on activations, powers and rounding."""

from conformance.routes.faults import REFUSAL, VALUES, Fault, Seen


def _ranks(c: Seen) -> tuple[int, int]:
    """Of prelu's input and of its slopes."""
    return len(c.x), len(c.shapes["Alpha"])


_SHARED = [
    Fault(
        "wrong",
        "round ignores `decimals`",
        "round",
        lambda c: c.a.decimals and not c.is_integer,
        VALUES,
        "It always rounds to a whole number.",
        "Scale by the power of ten before and after.",
    ),
    Fault(
        "wrong",
        "thresholded_relu ignores `value`",
        "thresholded_relu",
        lambda c: c.a.value,
        VALUES,
        "Below the threshold the layer always gives 0.",
        "Write it with `where`.",
    ),
    Fault(
        "wrong",
        "logsigmoid is -inf far below 0",
        "logsigmoid",
        lambda c: True,
        VALUES,
        "It is the log of a sigmoid, which reaches 0 at about -17 in FP16 and under TensorRT 8.5, and "
        "else at -88. It loses digits before that.",
        "Write it as `minimum(x, 0) - log(1 + exp(-abs(x)))`.",
    ),
    Fault(
        "special",
        "A power with an infinite or huge operand is NaN or infinite",
        "pow elementwise_pow",
        lambda c: c.is_special and not c.is_integer,
        r"is (nan|-?inf), expected",
        "Unless the exponent is an int32, POW is exp2(y log2 x). For a negative int32 it takes the "
        "reciprocal of a power that may have been flushed.",
    ),
]

PADDLE3 = [
    Fault(
        "wrong",
        "softplus is flat above its threshold",
        "softplus",
        lambda c: True,
        VALUES,
        "The converter clips x to `threshold / beta`, where Paddle passes x on: by default, all above 20 "
        "gives 20. The clip also drops NaN and -inf, and cuts the wrong side if `beta` is negative.",
        "Keep the op from TensorRT, unless `beta` is positive and the input stays below the threshold.",
    ),
    Fault(
        "wrong",
        "In FP16, celu rounds each step",
        "celu",
        lambda c: c.is_half,
        VALUES,
        "Nothing keeps exp(x / alpha) - 1 in fp32, and near 0 it cancels.",
    ),
    Fault(
        "refused",
        "prelu cannot take a 0-D slope",
        "prelu",
        lambda c: _ranks(c)[1] == 0,
        "IndexError in prelu_converter",
        "The converter reads the slope's first size.",
        "Give the slope the shape [1].",
    ),
    Fault(
        "refused",
        "pow of int64 gets a float exponent",
        "pow",
        lambda c: c.is_integer,
        f"{REFUSAL}.*POW",
        "The marker pass keeps only int32 from the converter, and POW takes floats.",
        "Cast to a float first.",
    ),
    *_SHARED,
    Fault(
        "special",
        "celu turns NaN into 0",
        "celu",
        lambda c: c.is_special,
        "expected nan",
        "It is the sum of a RELU and a MIN, which both drop NaN.",
    ),
    Fault(
        "special",
        "ceil and round change integers above 2^24",
        "ceil round",
        lambda c: c.is_integer and c.is_special,
        VALUES,
        "The converter casts them to fp32 and back.",
    ),
]

PADDLE2ONNX = [
    Fault(
        "wrong",
        "prelu ignores NHWC",
        "prelu",
        lambda c: c.a.mode == "channel" and c.a.data_format == "NHWC" and len(c.x) > 2,
        f"{VALUES}|unidirectional broadcastable",
        "The slopes go along axis 1. That is silent where H equals C, and refused elsewhere.",
        "Use NCHW.",
    ),
    Fault(
        "wrong",
        "pow of integers is rounded above 2^24",
        "pow",
        lambda c: c.is_integer,
        VALUES,
        "The file casts them to fp32 and back.",
        "Multiply instead.",
    ),
    Fault(
        "refused",
        "No softplus can be exported",
        "softplus",
        lambda c: True,
        "Only support softplus with beta == 1.0",
        "Only the default `beta` and `threshold` are meant to pass. Paddle 3.3 saves both as doubles, "
        "and the exporter then refuses the defaults too.",
        "Write it as `maximum(x, 0) + log(1 + exp(-abs(x)))`.",
    ),
    Fault(
        "refused",
        "prelu below rank 2 needs a slope of its own rank",
        "prelu",
        lambda c: _ranks(c) in ((0, 1), (1, 0)),
        "Rank of input should greater",
        "The exporter looks for a channel axis, though there is one slope.",
        "Give the slope the input's rank.",
    ),
    Fault(
        "refused",
        "ceil and round of integers are refused",
        "ceil round",
        lambda c: c.is_integer,
        "validUnaryType|takes no int|type is Int",
        "The file gives integers to operators that take only floats.",
        "Drop the op, which does nothing to integers.",
    ),
    *_SHARED,
]

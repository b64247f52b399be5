"""What the pointwise converters take for granted."""

from converters.terms import Term
from tests.conformance.backends.layer_probes import (
    INF,
    NAN,
    SPECIAL_16,
    SPECIAL_32,
    binary,
    f32,
    i32,
    probe,
    unary,
)


@probe("leaky_relu_fp32", SPECIAL_32.reshape(1, 12), ulps=1)
@probe("leaky_relu_fp16", SPECIAL_16.reshape(1, 12), ulps=1)
def leaky_relu(ctx, inputs):
    x = Term(ctx, inputs["X"])
    return {f"alpha_{i}": x.activation("LEAKY_RELU", alpha=each).tensor for i, each in enumerate([2.5, -0.5])}


@probe("sigmoid", f32([NAN, INF, -INF, 0, -20, -9, -1.1, 7.3]), ulps=32)
def sigmoid(ctx, inputs):
    return {"Out": Term(ctx, inputs["X"]).activation("SIGMOID").tensor}


@probe("unary_functions", f32([NAN, INF, -INF, 0, -0.1, 0.3, 2.5, -7.3]), ulps=12)
def functions(ctx, inputs):
    return unary(ctx, inputs["X"], "EXP", "LOG", "SQRT", "ERF", "FLOOR", "ABS")


@probe("nan_or_zero", SPECIAL_32.reshape(1, 12))
def nan_or_zero(ctx, inputs):
    x = Term(ctx, inputs["X"])
    return {"nan": x.nan_or_zero().tensor, "positive": x.is_positive().tensor}


@probe(
    "power", {"X": f32([NAN, INF, 0, 1, -1, -2, 0.3]), "Y": f32([0], [3], [-2], [0.5], [2**31 - 128])}, ulps=8
)
def power(ctx, inputs):
    return binary(ctx, inputs, "POW")


@probe("divide", {"X": f32([1, -7.3, 0, INF, 3e38]), "Y": f32([0], [3], [INF], [2e38])}, ulps=2)
def divide(ctx, inputs):
    return binary(ctx, inputs, "DIV")


@probe(
    "int32_limits", {"X": i32([2**31 - 1, -(2**31), 2**24 + 1, -1]), "Y": i32([2**31 - 2], [-(2**31)], [2])}
)
def int32_limits(ctx, inputs):
    return binary(ctx, inputs, "SUM", "PROD", "MIN", "MAX", "DIV", "FLOOR_DIV")

"""The Unary and Activation operations, and ParametricReLU."""

from converters.terms import Term
from tests.conformance.backends.layer_probes import (
    INF,
    NAN,
    SPECIAL_16,
    SPECIAL_32,
    SPECIAL_INT,
    f16,
    f32,
    probe,
    unary,
)

_CORNERS = [NAN, INF, -INF, 0, 1, -1, 0.3, -0.9, 1.1, 2.5, -7.3]


@probe("trigonometry", f32(_CORNERS), ulps=64)
def trigonometry(ctx, inputs):
    return unary(ctx, inputs["X"], "SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN")


@probe("hyperbolic", f32([*_CORNERS, 1e-6, 89, -3e38]), ulps=8)
def hyperbolic(ctx, inputs):
    return unary(ctx, inputs["X"], "SINH", "COSH", "ASINH", "ACOSH", "ATANH")


@probe("rounding_fp32", f32([*_CORNERS, 0.5, 1.5, -2.5, 0.49999997, 8388609]), ulps=1)
@probe("rounding_fp16", f16([*_CORNERS, 0.5, 1.5, -2.5, 0.4998, 1025]), ulps=1)
def rounding(ctx, inputs):
    return unary(ctx, inputs["X"], "CEIL", "ROUND", "RECIP")


@probe("sign_fp32", SPECIAL_32.reshape(1, 12))
@probe("sign_fp16", SPECIAL_16.reshape(1, 12))
@probe("sign_int32", SPECIAL_INT.reshape(1, 12))
def sign(ctx, inputs):
    return unary(ctx, inputs["X"], "SIGN")


@probe("activations", f32([*_CORNERS, 100, -100]), ulps=256)
@probe("activations_near_zero", f32([-1e-3, -1e-6, -1e-10, -12]), ulps=256)
def activations(ctx, inputs):
    x = Term(ctx, inputs["X"])
    kinds = ("ELU", "SELU", "SOFTSIGN", "SOFTPLUS", "SCALED_TANH", "THRESHOLDED_RELU")
    return {kind: x.activation(kind, alpha=1, beta=1.5).tensor for kind in kinds}


@probe("parametric_relu", {"X": f32(*[_CORNERS] * 3), "Y": f32([0.25], [-3], [0])}, ulps=1)
def parametric_relu(ctx, inputs):
    return {"Out": ctx.network.add_parametric_relu(inputs["X"], inputs["Y"]).get_output(0)}

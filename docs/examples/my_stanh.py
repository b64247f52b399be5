import numpy as np

from conformance import Outcome, arithmetic, converter, operator

FLOATS = ("float32", "float16")


def rule(outcome: Outcome):
    """Six roundings, with the reference's, of up to 1 ULP each. A GPU's tanh may be off by 2^-11."""
    return arithmetic(outcome, ulps=6, slack=2**-11 * abs(outcome.want["Out"].astype(np.float64)))


@operator(dtypes=FLOATS, rule=rule)
def stanh(x, *, scale_a: float = 0.67, scale_b: float = 1.7159):
    return (scale_b * np.tanh(scale_a * x.astype(np.float64))).astype(x.dtype)


@converter("stanh")
def convert(ctx, inputs, attrs):
    x = inputs["X"]
    ctx.require_dtype(x, *FLOATS)
    scaled = ctx.elementwise("PROD", x, ctx.scalar_like(attrs["scale_a"], x))
    tanh = ctx.network.add_activation(scaled, ctx.trt.ActivationType.TANH).get_output(0)
    return {"Out": ctx.elementwise("PROD", tanh, ctx.scalar_like(attrs["scale_b"], x))}

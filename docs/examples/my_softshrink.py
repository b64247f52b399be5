import numpy as np

from conformance import F, InvalidInput, Outcome, Record, arithmetic, converter, example, operator

FLOATS = ("float32", "float16")


def rule(outcome: Outcome):
    """One subtraction, of a threshold that may be rounded to the tensor's type."""
    threshold = np.array(outcome.attrs["threshold"], outcome.inputs["X"].dtype)
    return arithmetic(outcome, ulps=1, slack=float(np.spacing(threshold)))


@operator(dtypes=FLOATS, rule=rule)
def softshrink(x, *, threshold: float = 0.5):
    if threshold < 0:
        raise InvalidInput("threshold must not be negative")
    return (x - np.clip(x.astype(np.float64), -threshold, threshold)).astype(x.dtype)


RECORDS = [
    Record(
        "softshrink",
        lambda a, x: F.softshrink(x, a.threshold),
        factors={"threshold": {"half": 0.5, "zero": 0.0, "wide": 3.3}},
        data=("distinct", "round", "zeros"),
        invalid={"negative": example(threshold=-1.0)},
    )
]


@converter("softshrink")
def convert(ctx, inputs, attrs):
    x, threshold = inputs["X"], attrs["threshold"]
    ctx.require_dtype(x, *FLOATS)
    ctx.require(threshold >= 0, "threshold must not be negative")
    floored = ctx.elementwise("MAX", x, ctx.scalar_like(-threshold, x))
    clipped = ctx.elementwise("MIN", floored, ctx.scalar_like(threshold, x))
    return {"Out": ctx.elementwise("SUB", x, clipped)}

import numpy as np

from conformance.planning.calls import F, paddle
from conformance.planning.record import example
from conformance.planning.unary import of_floats, unary

RECORDS = [
    unary(
        "erf",
        of_floats(paddle.erf),
        quirks={
            "a product underflows for x below 2^-119, and loses digits": lambda a, x: (
                x.dtype == np.float32 and ((abs(x) >= 2.0**-127) & (abs(x) < 2.0**-119)).any()
            )
        },
    ),
    unary("tanh_shrink", lambda a, x: F.tanhshrink(x)),
    unary(
        "stanh",
        lambda a, x: paddle.stanh(x, a.scale_a, a.scale_b) if "float" in x.dtype else None,
        factors={
            "scale_a": {"": 0.67, "a1": 1.0, "a_negative": -2.3},
            "scale_b": {"": 1.7159, "b1": 1.0, "b_negative": -0.3},
        },
        examples={"a0": example(scale_a=0.0), "b0": example(scale_b=0.0), "a_tiny": example(scale_a=1e-8)},
    ),
]

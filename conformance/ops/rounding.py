import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.unary import unary
from reference.dtypes import Array, is_float


def _with_ties(draw: Draw) -> Array:
    """Halves are ties only at 0 decimals. At 1 quarters are, and at -1 fives."""
    drawn, decimals = of_kind(draw), draw.attrs["decimals"]
    if draw.kind != "round" or not is_float(draw.dtype):
        return drawn
    return np.asarray(drawn / 2**decimals if decimals > 0 else drawn * 10**-decimals)


RECORDS = [
    unary("ceil", lambda a, x: paddle.ceil(x)),
    unary("sign", lambda a, x: paddle.sign(x)),
    unary(
        "round",
        lambda a, x: paddle.round(x, decimals=a.decimals),
        factors={
            "decimals": {"": 0, "tenths": 1, "thousandths": 3, "tens": -1, "millionths": 6, "thousands": -3}
        },
        makers={"X": _with_ties},
    ),
]

import numpy as np

from conformance.cases.data import Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.record import SHAPE_MODE, WITH_AN_AXIS, Record, Row, example
from conformance.planning.sizes import Sizes
from reference.dtypes import Array


def _some_zero(draw: Draw) -> Array:
    """Half are zero, but in the kinds that have zeros of their own and in one that has none."""
    values = of_kind(draw)
    if draw.dtype == bool or draw.kind in ("zeros", "negative"):
        return values
    if draw.kind == "topmost":  # A cast to fewer bits would make zeros of them.
        values = values >> 4 * values.itemsize << 4 * values.itemsize
    return np.where(draw.below(2) * (draw.kind != "equal"), values, draw.dtype.type(0))


def _inputs(row: Row) -> dict[str, Sizes]:
    row.require(row[SHAPE_MODE] != "implicit")  # It has no shapes that depend on data.
    return {"Condition": row.shape}


RECORDS = [
    Record(
        "where_index",
        lambda a, x: paddle.nonzero(x),
        saved_as={"nonzero": "Condition"},
        inputs=_inputs,
        ranks=WITH_AN_AXIS,
        makers={"Condition": _some_zero},
        models={"model": example("", [1, 8400])},
        invalid={"rank0": example("", [])},
    )
]

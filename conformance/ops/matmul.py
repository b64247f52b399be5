from typing import Any

import numpy as np

from conformance.cases.data import EXACT, FINITE, LONE, like_weights
from conformance.planning.calls import paddle
from conformance.planning.images import LONG_SIDE, weighted
from conformance.planning.record import DTYPE, SHAPE, WITH_AN_AXIS, Input, Record, Row, example


def _inner_axis(row: Row) -> int:
    return -2 if row["trans_x"] and row.rank > 1 else -1


def _inputs(row: Row) -> dict[str, Any]:
    is_weight, axis = row["_weight"], row.axis(_inner_axis(row))
    inner = weighted(row, row.shape[axis]) if is_weight else row.shape[axis]
    columns = inner if row.labels[SHAPE] == "square" else row["_columns"]
    matrix = [columns, inner] if row["trans_y"] else [inner, columns]
    y = [inner] if row["_batches"] is None else [*row["_batches"], *matrix]
    return {"X": row.resized({axis: inner}), "Y": Input(y, is_weight=is_weight)}


RECORDS = [
    Record(
        "matmul_v2",
        lambda a, x, y: paddle.matmul(x, y, a.trans_x, a.trans_y),
        saved_as={"matmul": "X Y"},
        renamed={"transpose_x": "trans_x", "transpose_y": "trans_y"},
        factors={
            "trans_x": {"": False, "trans_x": True},
            "trans_y": {"": False, "trans_y": True},
            "_batches": {  # Y's
                "": lambda row: row.shape[:-2],
                "matrix": [],
                "vector": None,
                "shared": lambda row: [1] * (row.rank - 2),
                "lower": lambda row: row.shape[1:-2],
                "higher": lambda row: [2, *row.shape[:-2]],
            },
            "_columns": {"": 4, "one_column": 1, "wide": LONG_SIDE},
            "_weight": {"": False, "weight": True},
        },
        inputs=_inputs,
        ranks=WITH_AN_AXIS,
        along=_inner_axis,
        portable=lambda row: not row[DTYPE].startswith("int"),
        data=(*FINITE, *LONE),
        large_data=EXACT,
        makers={"Y": like_weights},
        models={
            "model": example("matrix weight", X=[1, 16, 3072], Y=Input([3072, 768], is_weight=True)),
            "model_attention": example("trans_y", X=[1, 12, 128, 64], Y=[1, 12, 128, 64]),
        },
        examples={"x_broadcast": example("dynamic", X=[(1, 2, 4), 1, 5, 7], Y=[3, 7, 2])},
        quirks={
            "integers are multiplied as floats": lambda a, x, y: (
                x.dtype.kind == "i"
                and abs(x.astype(np.float64)).max() * abs(y.astype(np.float64)).max() * max(x.shape) >= 2**24
            )
        },
        invalid={
            "inner": example(X=[2, 3], Y=[4, 2]),
            "inner_of_one": example(X=[2, 1], Y=[4, 2]),
            "transposed": example("trans_y", X=[2, 3], Y=[3, 4]),
            "batches": example(X=[2, 2, 3], Y=[3, 3, 2]),
            "rank0": example(X=[], Y=[3]),
            "shrunk": example("dynamic min", X=[2, (2, 7, 11)], Y=[7, 2]),
        },
    )
]

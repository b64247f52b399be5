from conformance.cases.data import EXACT, FINITE, LONE, like_weights
from conformance.planning.calls import paddle
from conformance.planning.record import Record, example

RECORDS = [
    Record(
        "bmm",
        lambda a, x, y: paddle.bmm(x, y),
        saved_as={"bmm": "X Y"},
        inputs=lambda row: {"X": row.shape[:3], "Y": [row.shape[0], *row.shape[2:]]},
        axes={"batch": (2, 3, 5), "rows": (3, 5, 8), "inner": (4, 7, 11), "columns": (2, 4, 9)},
        along="inner",
        data=(*FINITE, *LONE),
        large_data=EXACT,
        makers={"Y": like_weights},
        models={"model": example("", [12, 128, 64, 128])},
        quirks={"a sum of no terms is left unwritten": lambda a, x, y: not x.shape[2]},
        invalid={
            "inner": example(X=[2, 2, 3], Y=[2, 4, 2]),
            "one_matrix": example(X=[3, 2, 4], Y=[1, 4, 2]),
            "rank2": example(X=[2, 3], Y=[3, 2]),
            "shrunk": example("dynamic min", X=[(1, 3, 3), 2, 4], Y=[3, 4, 2]),
        },
    )
]

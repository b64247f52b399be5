from conformance.planning.calls import paddle
from conformance.planning.record import Record, Row, example
from conformance.planning.sizes import Sizes, at, derived
from conformance.planning.sweeps import IMAGE_AXES


def _inputs(row: Row) -> dict[str, Sizes]:
    """No other axis is 1 at only some points of the profile, since an engine has one output rank."""
    if not row.rank:
        return {"X": []}
    others = [
        size if at(size, "max") < 2 else derived(lambda each: each + (each == 1), size) for size in row.shape
    ]
    ones = {row.axis(axis) for axis in row["_ones"]}
    return {"X": [1 if axis in ones else size for axis, size in enumerate(others)]}


RECORDS = [
    Record(
        "squeeze2",
        lambda a, x: paddle.squeeze(x, a.axes or None),
        saved_as={"squeeze": "X axes", "squeeze_": "X axes"},
        factors={
            "axes": {
                "listed": [1],
                "all": [],
                "first": [0],
                "negative": [-1],
                "several": [-2, 0],
                "falling": [3, 1],
                "repeated": lambda row: [1, 1 - row.rank, 1],
            },
            "_ones": {
                "": lambda row: row["axes"] or [-1],
                "more": lambda row: [*row["axes"], -1, row.rank // 2],
                "some": lambda row: row["axes"][1:],
                "every": lambda row: range(row.rank),
            },
        },
        unpaired={"axes": IMAGE_AXES},
        inputs=_inputs,
        ranks=(4, 0, 1, 2, 3, 5, 6),
        models={"model": example(X=[16, 1, 2048, 1, 1])},
        examples={
            "pooled": example("all", X=[1, 3, 1, 1]),
            "sometimes_one": example("dynamic min", X=[2, (1, 3, 5), 3]),
        },
        invalid={
            "axis_above": example(axes=[4]),
            "axis_below": example("dynamic", axes=[1, -5]),
            "axis_below_the_batch": example("implicit", axes=[-5]),
        },
    )
]

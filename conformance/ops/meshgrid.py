from conformance.planning.calls import paddle
from conformance.planning.record import Input, Record, Row, example
from conformance.planning.sizes import Sizes


def _vectors(row: Row) -> dict[str, list[Sizes]]:
    """The row's shape is the outputs'."""
    scalars = [row.axis(axis) for axis in row["_scalars"]]
    return {"X": [[] if axis in scalars else [size] for axis, size in enumerate(row.shape)]}


RECORDS = [
    Record(
        "meshgrid",
        lambda a, vectors: paddle.meshgrid(vectors),
        factors={"_scalars": {"": [], "scalar_first": [0], "scalar_last": [-1]}},
        inputs=_vectors,
        ranks=(2, 1, 3, 4, 5, 6),
        shape_modes=("static", "dynamic"),  # Only the first input's axis is the outputs' first.
        models={"model": example("", [80, 80])},
        invalid={
            "matrix": example(X=[[2, 3], [3]]),
            "seven": example(X=[[2]] * 7),
            "dtypes": example(X=[[2], Input([3], "int32")]),
        },
    )
]

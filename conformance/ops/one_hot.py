from conformance.cases.data import Draw
from conformance.planning.calls import F
from conformance.planning.record import Record, example, values
from conformance.planning.sizes import LONG, LONGEST
from reference.dtypes import Array


def _classes(draw: Draw) -> Array:
    """The first ones are the furthest, and of both parities."""
    depth = max(draw.attrs["depth"], 1)
    classes = draw.below(depth)
    if draw.kind != "ties":
        classes[:3] = [depth - 1, 0, max(depth - 2, 0)][: draw.size]
    return classes


RECORDS = [
    Record(
        "one_hot_v2",
        # For -1 the API looks for the largest index, with other ops.
        lambda a, x: None if a.depth == -1 else F.one_hot(x, a.depth),
        saved_as={"one_hot": "X depth"},
        factors={"depth": {"": (4, 4, 9), "depth1": 1, "depth2": 2, "depth37": 37}},
        tensors={"depth_tensor": "depth"},
        makers={"X": _classes},
        models={"model": example("", [1, 300], depth=80)},
        examples={
            "tensor_alone": example(depth=-1, depth_tensor=values((4, 4, 9))),
            "deep": example("", [5], depth=LONG),
            "deepest": example("dynamic", [(1, 3, 4)], depth=LONGEST),
        },
        invalid={
            "depth0": example(depth=0),
            "depth_negative": example(depth=-2),
            "depth_shrunk": example("min", depth_tensor=values((0, 4, 9))),
        },
    )
]
